package console_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/naming"
	"berth/internal/provider/providertest"
)

func TestATypedKeyIsInNoPageLogOrDraft(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	s.FailWrites(agentStage)
	for _, button := range []string{"Check the JSON", "Test connection", "Enter model ID manually", "#create"} {
		assert.NotContains(t, f.Fill(apiKey, apptest.Key).Press(button).HTML, apptest.Key, button)
	}

	stored, err := s.Creations.Open(t.Context(), s.Admin, s.Namespace, f.draftID())
	require.NoError(t, err)
	unsealed, err := json.Marshal(stored)
	require.NoError(t, err)
	assert.NotContains(t, string(unsealed), apptest.Key)
	assert.Zero(t, s.Count("draft_stages WHERE instr(input_digest, ?)", apptest.Key))
	assert.NotContains(t, s.Logs.String(), apptest.Key)
}

func TestAKeyThatCannotBeOneIsRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	for key, message := range map[string]string{"sk-de\u200bmo-41": "position 6", "sk-…41": "mask", "__OPENCLAW_REDACTED__": "mask"} {
		f.Fill(apiKey, key)
		f.refused()
		assert.Contains(t, f.Error(apiKey), message)
		assert.NotContains(t, f.HTML, key)
	}
	assert.Zero(t, s.holdings())
}

func TestATypedKeyIsNamedAfterItsAgentAndNumberedIfTaken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("TRIAGE key", wrongKey)
	s.Secret("Triage key 2", wrongKey)
	long := strings.Repeat("é", naming.MaxLength)

	for name, want := range map[string]string{"Triage": "Triage key 3", "Scout": "Scout key", long: naming.Shorten(long, naming.MaxLength-4) + " key"} {
		f := s.filledForm()
		f.Fill(agentName, name).Fill(apiKey, " "+apptest.Key+"\r\n")
		id := f.create().HarnessAuth.SecretID()
		assert.Equal(t, []string{want}, s.column(`SELECT name FROM secrets WHERE id = ?`, id))
		assert.Equal(t, apptest.Key, s.secretValue(id))
	}
}

func TestAKeyNeverGoesToAProviderThatItsPageDidNotShow(t *testing.T) {
	t.Parallel()
	const elsewhere = "{agents: {defaults: {model: 'other/owl'}}, models: {providers: {other: {baseUrl: 'URL/v1', api: 'openai-completions', models: [{id: 'owl', name: 'owl'}]}}}}"
	for name, redirect := range map[string]func(f form, url string){
		"the JSON changes in the same post": func(f form, url string) {
			f.Fill(configJSON, strings.Replace(elsewhere, "URL", url, 1))
		},
		"another tab changes the provider": func(f form, url string) {
			other := f.secondTab()
			other.Fill(configJSON, strings.Replace(elsewhere, "URL", url, 1))
			other.sync()
		},
		"another tab changes the base URL": func(f form, url string) {
			other := f.secondTab()
			other.Fill("Base URL", url)
			other.sync()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			stranger := providertest.New(t, providertest.Options{})
			for _, button := range []string{"Test connection", "List this endpoint's models", "#create"} {
				f := s.endpointForm(s.Provider.URL).sync()
				redirect(f, stranger.URL)
				f.Fill(apiKey, apptest.Key).Press(button)
				assert.Contains(t, f.Texts("#needed li"), "An API key")
			}
			for _, request := range stranger.Requests() {
				assert.Empty(t, request.Key)
			}
			assert.Zero(t, s.holdings())
		})
	}
}

func TestASecretChosenOnAStalePageIsNotGivenToAnotherProvider(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	stale := s.filledForm().useSecret(s.Secret("OpenAI key", apptest.Key).ID)
	other := stale.secondTab()
	other.Choose("Provider", "Anthropic")
	other.sync().Choose("Model", claude.Name)
	other.sync()

	stale.Press("Test connection")
	assert.Equal(t, "anthropic", stale.Value("Provider"))
	assert.Empty(t, s.Provider.Requests())
}

func TestASavedKeyIsNotReusedForAnotherProvider(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().failingAt(configurationStage)
	f.Choose("Provider", "Anthropic")
	f.sync().Choose("Model", claude.Name)
	assert.Contains(t, f.refused(), "Enter an API key")

	f.Fill(apiKey, wrongKey)
	assert.Equal(t, wrongKey, s.secretValue(f.create().HarnessAuth.SecretID()))
	assert.Equal(t, oneAgent, s.holdings())
}

func TestAKeyTypedBySomeoneWhoMayNoLongerCreateSecretsIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.emptyForm(s.person(access.Builder))
	f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name)
	s.Exec(`UPDATE access_bindings SET role_id = ? WHERE role_id = ?`, access.Member, access.Builder)
	f.refused()

	assert.Contains(t, f.Text("#secret-notes"), "A typed key would become a Secret")
	assert.False(t, f.Has("#api-key"))
	assert.Zero(t, s.holdings())
}
