package console_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/app/apptest"
	"berth/internal/provider"
)

const (
	enterManually  = "Enter model ID manually"
	chooseFromList = "Choose a model from the list"
)

func (f form) listedModels() []string { return attributes(f.Find("#model option"), "value")[1:] }

func idsOf(kind provider.Kind) (ids []string) {
	for _, model := range kind.Models() {
		ids = append(ids, model.ID)
	}
	return ids
}

func TestEachProviderHasAListThatNeedsNoKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.emptyForm(s.Admin)
	for _, kind := range []provider.Kind{provider.OpenAI, provider.Anthropic, provider.Echo} {
		f.Choose("Provider", kind.Label()).Press("Show this provider's fields")
		assert.Equal(t, idsOf(kind), f.listedModels())
	}
	assert.Empty(t, s.Provider.Requests())

	f.Fill(agentName, "Trial")
	assert.Nil(t, f.create().HarnessAuth, "Offline echo needs only a name")
}

func TestTheToggleCarriesTheModelAndLeavesTheRestAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	key := s.Secret("Team key", apptest.Key)
	f := s.filledForm().useSecret(key.ID).sync()
	text := f.Value(configJSON)

	f.Press(enterManually)
	assert.Equal(t, gpt.ID, f.Value("Model"))
	assert.True(t, f.Input("Model").Is("input[required][autofocus]"))
	assert.False(t, f.Has("select#model"))

	f.Press(chooseFromList)
	assert.Equal(t, gpt.ID, f.Value("Model"))
	assert.True(t, f.Input("Model").Is("select[autofocus]"))
	assert.Equal(t, text, f.Value(configJSON))
	assert.True(t, f.Has("#secret-"+key.ID+"[checked]"))

	f.Press(enterManually).Fill("Model", "unlisted").Press(chooseFromList)
	assert.Empty(t, f.Value("Model"))
	assert.Empty(t, f.Press(enterManually).Value("Model"))
}

func TestTheFormFollowsThePrimaryModelInTheJSON(t *testing.T) {
	t.Parallel()
	f := newSite(t).filledForm().sync()
	f.Fill(configJSON, "{agents: {defaults: {model: {primary: 'anthropic/claude-next'}}}}").Press("Check the JSON")

	assert.Equal(t, "anthropic", f.Value("Provider"))
	assert.Equal(t, "claude-next", f.Value("Model"))
	f.Press(chooseFromList)
	assert.Equal(t, idsOf(provider.Anthropic), f.listedModels())
}

func TestAModelChangeRewritesOnlyItsOwnPaths(t *testing.T) {
	t.Parallel()
	const typed = `{
  zebra: 9007199254740993, // stays
  agents: {defaults: {
    model: {primary: "openai/MODEL", fallbacks: ["openai/spare"]},
    models: {"openai/MODEL": {alias: 'main', agentRuntime: {id: "openclaw"}}},
  }},
  models: {providers: {openai: {models: [{id: "MODEL", name: "Mine"}, {id: "spare", name: "Spare"}]}}},
  apple: 1.50,
}`
	f := newSite(t).filledForm()
	f.Fill(configJSON, strings.ReplaceAll(typed, "MODEL", gpt.ID))
	assert.Equal(t, "spare", f.sync().Value("Fallback models"))

	f.Choose("Model", otherGPT.Name)
	assert.Equal(t, strings.ReplaceAll(typed, "MODEL", otherGPT.ID), f.sync().Value(configJSON))
}

func TestFallbackModelsReachTheConfiguration(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Fill("Fallback models", otherGPT.ID+", spare")

	assert.Contains(t, string(s.configurationOf(f.create()).Values), `"fallbacks":["openai/`+otherGPT.ID+`","openai/spare"]`)
}

func TestARefusedRewriteChangesNothingAndWorksAfterACorrection(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		json string
		says []string
	}{
		"the JSON does not parse": {withGPT("oh no"), []string{"line 3", "column"}},
		"a number overflows":      {withGPT("deep: [{n: 1e400}]"), []string{"deep[0].n", "nearer zero"}},
		"the list has no IDs":     {withGPT("models: {providers: {openai: {models: ['x']}}}"), []string{"models.providers.openai.models"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			f := s.filledForm().sync()
			f.Fill(configJSON, c.json).Choose("Model", otherGPT.Name)
			f.sync()

			assert.Equal(t, c.json, f.Value(configJSON))
			assert.Equal(t, gpt.ID, f.Value("Model"))
			assert.True(t, f.Has("#advanced[open]"))
			assert.Equal(t, "configuration", f.focus())
			for _, words := range c.says {
				assert.Contains(t, strings.ToLower(f.Error(configJSON)), words)
			}

			f.Fill(apiKey, apptest.Key)
			assert.Contains(t, strings.ToLower(f.refused()), c.says[0])
			assert.Zero(t, s.holdings())

			f.Fill(configJSON, withGPT("")).Choose("Model", otherGPT.Name).Fill(apiKey, apptest.Key)
			assert.Equal(t, "openai/"+otherGPT.ID, f.create().Model)
		})
	}
}

func TestWhileTheJSONIsBrokenTheProviderStaysButTheMethodCanChange(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.endpointForm(s.Provider.URL).useSecret(s.Secret("Team key", apptest.Key).ID).sync()
	f.Fill(configJSON, "{").Choose("Provider", "Anthropic")
	assert.Equal(t, "compatible", f.sync().Value("Provider"))

	f.Pick("No key")
	assert.False(t, f.sync().Has("#secret, #api-key"))
	f.Pick("API key")
	assert.Contains(t, f.sync().Texts("#needed li"), "An API key", "the Secret is forgotten")
	assert.Equal(t, apptest.Model, f.Value("Model"))
	assert.Equal(t, "{", f.Value(configJSON))
}

func TestASubmitNeverSavesAModelOtherThanTheForms(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().sync()
	f.Choose("Provider", "Anthropic")
	f.sync().Fill(apiKey, apptest.Key)
	assert.Contains(t, f.Value(configJSON), gpt.ID)

	assert.Contains(t, f.refused(), "Choose a model")
	assert.Zero(t, s.holdings())
}
