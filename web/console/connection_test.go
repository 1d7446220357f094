package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/provider/providertest"
)

// endpointForm has an OpenAI-compatible endpoint and its model typed in.
func (s site) endpointForm(baseURL string) form {
	s.t.Helper()
	f := s.compatibleForm(s.Admin)
	f.Fill("Base URL", baseURL).Fill("Model", apptest.Model)
	return f
}

func (f form) test() string { return f.Press("Test connection").Text("#test-result") }

func (s site) lastRequest() providertest.Request {
	s.t.Helper()
	requests := s.Provider.Requests()
	require.NotEmpty(s.t, requests)
	return requests[len(requests)-1]
}

func TestTestConnectionSendsThePastedKeyCleanAndSavesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Fill(apiKey, " "+apptest.Key+"\r\n")

	assert.Contains(t, f.test(), "The key was accepted")
	assert.Equal(t, apptest.Key, s.lastRequest().Key)
	assert.Equal(t, gpt.ID, s.lastRequest().Model)
	assert.Zero(t, s.holdings())
}

func TestTestConnectionUsesASavedKeyOrTheChosenSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().failingAt(configurationStage)
	assert.Contains(t, f.test(), "The key was accepted")

	assert.Contains(t, f.useSecret(s.Secret("Revoked", wrongKey).ID).test(), "rejected this key")
	assert.Contains(t, f.Text("#secret-notes"), "rejected this key")
}

func TestAFailedTestNamesItsField(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for name, c := range map[string]struct{ label, text, says string }{
		"wrong key":     {apiKey, wrongKey, "rejected this key"},
		"no key":        {apiKey, "", "Enter an API key"},
		"unknown model": {"Model", "acme/heron", "does not know the model"},
		"no model":      {"Model", "", "Choose a model"},
		"HTML reply":    {"Base URL", s.Provider.URL + "/app/v1", s.Provider.URL + "/app/v1/chat/completions answered with a web page"},
	} {
		f := s.endpointForm(s.Provider.URL)
		f.Fill(apiKey, apptest.Key).Fill(c.label, c.text)
		assert.Contains(t, f.test(), c.says, name)
		assert.Contains(t, f.Error(c.label), c.says, name)
		assert.True(t, f.Input(c.label).Is("[autofocus]"), name)
		assert.NotContains(t, f.HTML, wrongKey, name)
	}
}

func TestEverySpellingOfABaseURLReachesTheSameRoute(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, ending := range []string{"", "/", "/v1", "/v1/", "/v1/chat/completions"} {
		f := s.endpointForm(s.Provider.URL + ending)
		f.Fill(apiKey, apptest.Key)
		assert.Contains(t, f.test(), apptest.Model+" answered", ending)
		assert.Equal(t, "/v1/chat/completions", s.lastRequest().Path, ending)
	}
}

func TestOnlyAnAdministratorReachesALoopbackEndpoint(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.compatibleForm(s.person(access.Member))
	f.Pick("No key").Fill("Base URL", s.Provider.URL).Fill("Model", apptest.Model)

	for _, button := range []string{"Test connection", "List this endpoint's models", "#create"} {
		assert.NotEmpty(t, f.Press(button).Error("Base URL"), button)
	}
	assert.Empty(t, s.Provider.Requests())
	assert.Zero(t, s.holdings())
}

func TestAnEndpointsModelsAreListedOnRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.compatibleForm(s.Admin)
	f.Fill("Base URL", s.Provider.URL).Press("List this endpoint's models")
	assert.Contains(t, f.Error(apiKey), "needs an API key")

	f.Fill(apiKey, apptest.Key).Press("List this endpoint's models")
	assert.Equal(t, "model", f.focus())
	f.Choose("Model", apptest.Model).Fill(apiKey, apptest.Key)
	assert.Equal(t, "custom/"+apptest.Model, f.create().Model)
}
