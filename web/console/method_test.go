package console_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/secret"
)

const (
	tokenMethod   = "Service account token"
	accountMethod = "Issued account"
	signInMethod  = "ChatGPT sign-in"
)

// codexForm has a name, a method and a model, and lacks only the credential.
func (s site) codexForm(author access.Actor, method string) form {
	s.t.Helper()
	f := s.defaultForm(author)
	if f.Fill(agentName, "Triage").Has("#deploy-now") {
		f.Tick(deployNow, false)
	}
	f.pick("Codex").pick(method).Choose("Model", gpt.Name)
	return f
}

func (s site) account(name string) string {
	s.t.Helper()
	issued, err := s.Secrets.IssueAccount(s.t.Context(), s.Admin, s.Namespace, secret.Input{Name: name, Value: s.ChatGPT.ServiceAccountToken()})
	require.NoError(s.t, err)
	return issued.ID
}

func TestNoMethodsFieldsShareAnIDWithTheRestOfThePage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.codexForm(s.Admin, apiKey)
	for _, choice := range []string{"Use a Secret", "Use a Credential Source", tokenMethod, accountMethod, signInMethod} {
		ids := slices.Sorted(slices.Values(attributes(f.pick(choice).Find("[id]"), "id")))
		assert.Equal(t, slices.Compact(slices.Clone(ids)), ids, choice)
	}
}

func TestATypedTokenGoesToCodexAndAKeyTypedBeforeItDoesNot(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f, token := s.codexForm(s.Admin, apiKey), s.ChatGPT.ServiceAccountToken()
	f.Fill(apiKey, apptest.Key).Pick(tokenMethod)
	assert.Contains(t, f.refused(), "Enter the service account's token")
	assert.False(t, f.Has("#keep-key"))

	f.Fill("Token", token).Choose("Model", gpt.Name)
	assert.Contains(t, f.test(), "accepted")
	f.Fill("Token", token)
	auth := f.create().HarnessAuth
	assert.Equal(t, agent.MethodAccessToken, auth.Method)
	assert.Equal(t, token, s.secretValue(auth.SecretID()))
	assert.Equal(t, oneAgent, s.holdings())
}

func TestAccountFeedbackStaysInItsFieldAndTheChoiceOutlastsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.codexForm(s.Admin, accountMethod)
	assert.Contains(t, f.Text("#credential #lookup-feedback"), "No account has been issued")
	id := s.account("Build bot")
	f.Reload().Choose("Account", "Build bot")
	assert.False(t, f.sync().Has("#lookup-feedback"))

	s.Exec(`ALTER TABLE issued_accounts RENAME TO unreadable`)
	assert.Contains(t, f.Reload().Text("#credential #lookup-feedback"), "could not be loaded")
	assert.False(t, f.pick(tokenMethod).Has("#lookup-feedback, #issued-account"))
	assert.Equal(t, id, f.pick(accountMethod).Value("Account"))

	s.Exec(`ALTER TABLE unreadable RENAME TO issued_accounts`)
	f.Press("Load the list again").Choose("Model", gpt.Name)
	created := f.create()
	assert.True(t, created.HarnessAuth.IsIssued())
	assert.Equal(t, []string{id}, s.grantsOf(created))
}

func TestAForgedSourceOrAccountIsNeverStaged(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	source, account := m.Source("Payroll", openAI).ID, m.account("Payroll bot")
	before := m.holdings()
	for name, c := range map[string]struct{ method, field, id, says string }{
		"an unshared source":  {signInMethod, "credential-source", source, "permission “operate”"},
		"an unshared account": {accountMethod, "issued-account", account, "permission “operate”"},
		"a plain Secret":      {accountMethod, "issued-account", m.shared, "not an issued account"},
	} {
		f := m.codexForm(m.member, c.method).forge(c.field, c.id)
		f.refused()
		assert.Contains(t, f.Text("#"+c.field+"-notes"), c.says, name)
		assert.NotContains(t, f.Reload().HTML, c.id, name)
	}
	assert.Equal(t, before, m.holdings())
}

func TestANamespaceThatRequiresTheGatewayHandsNoKeyToAnAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Exec(`UPDATE namespaces SET requires_gateway = 1`)
	f := s.codexForm(s.Admin, apiKey)
	assert.Equal(t, []string{apiKey, signInMethod}, f.choices("#auth-method"))
	assert.True(t, f.Locked(keepKey))
	f.forge("keep-key", "").Fill(apiKey, apptest.Key)
	assert.Equal(t, agent.MethodSource, f.create().HarnessAuth.Method)

	f = s.codexForm(s.Admin, apiKey).forge("auth-method", "codex_pat").sync()
	f.Fill(agentName, "Scout").Fill("Token", wrongKey).Choose("Model", gpt.Name)
	assert.Contains(t, f.refused(), "keeps keys from its Agents")
	assert.Equal(t, oneGuardedAgent, s.holdings())
}
