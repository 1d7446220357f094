package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/agent"
)

const beginSignIn = "Sign in with ChatGPT"

func (f form) deviceCode() string { return f.Text("#sign-in-code") }

// signIn presses a button that gets a code, approves the code and polls.
func (f form) signIn(button string) form {
	f.site.t.Helper()
	f.Press(button)
	f.site.ChatGPT.Approve(f.deviceCode())
	return f.sync()
}

func TestASignInMakesTheAgentsSourceAndTakesTheStagedPath(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.defaultForm(s.Admin).pick("Codex").pick(signInMethod)
	assert.False(t, f.Has("#deploy-now"))
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name)
	assert.Contains(t, f.refused(), beginSignIn)

	code := f.Press(beginSignIn).Text("#sign-in-code")
	assert.Equal(t, "sign-in", f.focus())
	assert.True(t, f.Has("#sign-in[data-polls] #sign-in-link"))
	f.Reload()
	s.ChatGPT.Approve(code)
	assert.Contains(t, f.Press("I have entered the code").Text("#sign-in"), "Signed in as")
	assert.False(t, f.Has("[data-polls], .field-error:not([hidden])"))
	assert.Contains(t, f.test(), "answered")

	created, source := f.create(), s.idIn("credential_sources")
	assert.Equal(t, agent.Through(source), created.HarnessAuth)
	assert.Equal(t, []string{source}, s.grantsOf(created))
	assert.Zero(t, s.Count("secrets")+s.Count("revisions")+s.Count("provisionings"))
}

func TestASignInThatEndsWithoutApprovalSavesNothingAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for name, c := range map[string]struct {
		end         func(f form, code string)
		says, again string
	}{
		"expired":   {func(_ form, code string) { s.ChatGPT.Expire(code) }, "expired", "Get a new code"},
		"denied":    {func(_ form, code string) { s.ChatGPT.Deny(code) }, "declined", "Get a new code"},
		"cancelled": {func(f form, code string) { f.Press("Cancel sign-in"); s.ChatGPT.Approve(code) }, beginSignIn, beginSignIn},
		"left":      {func(f form, code string) { f.pick(apiKey).pick(signInMethod); s.ChatGPT.Approve(code) }, beginSignIn, beginSignIn},
	} {
		f := s.codexForm(s.Admin, signInMethod)
		c.end(f, f.Press(beginSignIn).Text("#sign-in-code"))
		assert.Contains(t, f.sync().Text("#sign-in"), c.says, name)
		assert.False(t, f.Has("[data-polls], #sign-in-code"), name)
		assert.Contains(t, f.Texts("#needed li"), "A ChatGPT sign-in", name)
		assert.Zero(t, s.holdings(), name)

		assert.Contains(t, f.signIn(c.again).Text("#sign-in"), "Signed in as", name)
		f.discard()
		assert.Zero(t, s.holdings(), "%s: discarding the draft removes the source", name)
	}
}

func TestASignInsSourceGivesWayToTheNextCredential(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.codexForm(s.person(access.Builder), signInMethod).signIn(beginSignIn)
	first := s.idIn("credential_sources")
	f.signIn("Sign in with another account")
	assert.NotEqual(t, first, s.idIn("credential_sources"))
	assert.Equal(t, s.idIn("credential_sources"), f.Value("Sign-in"))

	f.pick(tokenMethod).Fill("Token", s.ChatGPT.ServiceAccountToken()).Choose("Model", gpt.Name)
	f.create()
	assert.Equal(t, afterAgent, s.holdings())
}

func TestAnOutageOfChatGPTShowsAtTheSignInAndKeepsItsCode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.codexForm(s.Admin, signInMethod)
	s.ChatGPT.SetDown(true)
	assert.Contains(t, f.Press(beginSignIn).Text("#credential-source-notes"), "ChatGPT")

	s.ChatGPT.SetDown(false)
	code := f.Press(beginSignIn).Text("#sign-in-code")
	s.ChatGPT.SetDown(true)
	assert.NotEmpty(t, code)
	assert.Equal(t, code, f.sync().deviceCode())
}
