package console_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/iam"
	"berth/internal/secret"
)

const needsToken = "env: {vars: {GITHUB_TOKEN: '${GH}'}}"

// team is a Namespace with two Secrets, one of which is shared with its Member.
type team struct {
	site
	member         access.Actor
	shared, denied string
}

func teamIn(s site) team {
	s.t.Helper()
	m := team{s, s.person(access.Member), s.Secret("Team key", apptest.Key).ID, s.Secret("Payroll key", wrongKey).ID}
	m.share(m.shared)
	return m
}

func (m team) share(secretID string) {
	m.t.Helper()
	require.NoError(m.t, m.Access.Bind(m.t.Context(), m.member.ID, access.SecretUser, access.Secret(m.Namespace, secretID)))
}

func (m team) unshare(secretID string) {
	m.t.Helper()
	require.NoError(m.t, m.Access.Unbind(m.t.Context(), m.member.ID, secretID))
}

// form is the Member's, complete with the shared Secret, and nothing posted yet.
func (m team) form() form {
	m.t.Helper()
	f := m.emptyForm(m.member)
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name).Pick("#secret-" + m.shared)
	return f
}

func (f form) disabledIn(picker string) []string {
	return attributes(f.Find("#"+picker+"-options [disabled]"), "value")
}

// forge adds an input that the page does not offer, in place of any of that name.
func (f form) forge(name, value string) form {
	f.Find(`[name="` + name + `"]`).Remove()
	f.Find("#agent-form").AppendHtml(fmt.Sprintf(`<input name=%q value=%q>`, name, value))
	return f
}

func TestEachPickerListsADeniedSecretDisabledWithTheReason(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	f := m.form()
	assert.Equal(t, []string{m.denied}, f.disabledIn("secret"), "before any post")

	f.Fill(configJSON, withGPT(needsToken))
	f.sync()
	for _, picker := range []string{"secret", "binding-GH"} {
		assert.Equal(t, []string{
			"Team key " + m.shared,
			"Payroll key " + m.denied + " Not shared with you: you can see its name, but not use it",
		}, f.Texts("#"+picker+"-options label"))
		assert.Equal(t, []string{m.denied}, f.disabledIn(picker))
		assert.True(t, f.Has("#"+picker+"-dialog-open[disabled]"))
	}
	assert.False(t, f.Has("#new-secret-value"))
	assert.NotContains(t, f.HTML, wrongKey)
}

func TestASharedSecretIsNotLostAmongManyDeniedOnes(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	for i := range 20 {
		m.Secret(fmt.Sprint("Filler ", i), wrongKey)
	}
	f := m.form()

	assert.Equal(t, "Team key "+m.shared, f.Texts("#secret-options label")[0])
	assert.Contains(t, f.Text("#secret"), "There are more")
	f.Fill("#search-secret", "payroll").Press("Search")
	assert.Equal(t, []string{m.denied}, f.disabledIn("secret"))
}

func TestAForgedPostStagesNoSecretThatItsAuthorMayNotUse(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	elsewhere, err := m.Namespaces.Create(t.Context(), m.Admin, "elsewhere")
	require.NoError(t, err)
	foreign, err := m.Secrets.Create(t.Context(), m.Admin, elsewhere.ID, secret.Input{Name: "Theirs", Value: wrongKey})
	require.NoError(t, err)
	require.NoError(t, m.Access.Bind(t.Context(), m.member.ID, access.Builder, access.Namespace(elsewhere.ID)))
	before := m.holdings()

	for _, picker := range []string{"secret", "binding-GH"} {
		for _, id := range []string{m.denied, foreign.ID} {
			f := m.form()
			f.Fill(configJSON, withGPT(needsToken))
			f.sync().Pick("#binding-GH-" + m.shared)
			f.sync().forge(picker, id).forge("denied", "").refused()
			assert.Contains(t, f.Text("#"+picker+"-notes"), "permission “operate”")
			assert.NotContains(t, f.HTML, "Theirs")

			f.forge(picker, id).Press("Test connection")
			assert.Equal(t, []string{m.shared}, attributes(f.Reload().Find("#"+picker+"-options [checked]"), "value"))
		}
	}
	assert.Equal(t, before, m.holdings())
	assert.Empty(t, m.Provider.Requests())
}

func TestAForgedPostMakesNoSecretThatItsAuthorCouldNotUse(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	// With this Role the Member may create Secrets, and still not use them.
	role, err := m.IAM.CreateRole(t.Context(), m.Admin, access.Namespace(m.Namespace), iam.RoleInput{
		Name: new("Depositor"), Permissions: access.Permissions{{Action: access.Create, Kind: access.KindSecret}},
	})
	require.NoError(t, err)
	require.NoError(t, m.Access.Bind(t.Context(), m.member.ID, role.ID, access.Namespace(m.Namespace)))

	f := m.form()
	assert.True(t, f.Locked("#key-source-typed"))
	assert.False(t, f.Has("#api-key"))
	assert.Contains(t, f.forge("key-source", "typed").forge("api-key", apptest.Key).refused(), "A typed key would become a Secret")

	f.forge("new-secret-name", "Mine").forge("new-secret-value", apptest.Key).forge("do", "new-secret:secret").sync()
	assert.Contains(t, f.Text("#agent-form"), "Secret permission “operate”")

	f = m.form()
	f.Fill(configJSON, withGPT("gateway: {auth: {token: 'pasted-by-mistake'}}"))
	assert.NotContains(t, f.sync().Texts("button"), "Move into a Secret")
	f.forge("do", "move-into-secret:/gateway/auth/token").sync()
	assert.Contains(t, f.Error(configJSON), "Secret permission “operate”")
	assert.Equal(t, holdings{Secrets: 2}, m.holdings())
}

func TestWhichSecretsAreDeniedIsAskedAgainAfterARecheckAndARefusal(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	reads := m.watchReads()
	reads.fail(permissionsRead)
	f := m.emptyForm(m.member).useSecret(m.shared)
	require.Equal(t, []string{m.denied}, f.disabledIn("secret"))
	assert.True(t, f.Has("#secret-dialog-open[disabled]"), "one denied Secret tells that a new one would be too")

	m.share(m.denied)
	reads.fail()
	f.Press(retryCheck)
	assert.Empty(t, f.disabledIn("secret"))

	m.unshare(m.shared)
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name)
	assert.Contains(t, f.refused(), "permission “operate”")
	assert.Equal(t, []string{m.shared}, f.disabledIn("secret"))
	assert.Zero(t, m.Count("agents"))
}

func TestWhichSecretsAreDeniedIsAskedAgainAfterOneIsCreated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.watchReads().fail(permissionsRead)
	f := s.emptyForm(s.person(access.Builder))
	f.Pick("Use a Secret")
	s.Trigger("AFTER INSERT ON secrets", "UPDATE access_bindings SET role_id = 'role_member' WHERE role_id = 'role_builder'")
	f.sync().Fill("Secret name", "Mine").Fill("Value", apptest.Key).Press("Create Secret")

	assert.Equal(t, []string{s.idIn("secrets")}, f.disabledIn("secret"), "creating it gave no right to use it")
	assert.Contains(t, f.Text("#secret-notes"), "no longer shared with you")
}

func TestWhenDeniedSecretsCannotBeReadTheLastAnswerStands(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	reads := m.watchReads()
	reads.fail(deniedRead)
	f := m.form()
	assert.Empty(t, f.disabledIn("secret"), "there has been no answer")
	f.Pick("#secret-" + m.denied)
	assert.Contains(t, f.refused(), "permission “operate”")
	assert.Equal(t, holdings{Secrets: 2}, m.holdings())

	reads.fail()
	require.Equal(t, []string{m.denied}, f.sync().disabledIn("secret"))
	reads.fail(deniedRead)
	m.share(m.denied)
	assert.Equal(t, []string{m.denied}, f.sync().sync().disabledIn("secret"))

	f.Fill("#search-secret", "team").Press("Search")
	f.Fill("#search-secret", "").Press("Search")
	assert.Equal(t, []string{m.denied}, f.disabledIn("secret"), "also after a search has hidden it")

	reads.fail()
	assert.Empty(t, f.sync().disabledIn("secret"))
}
