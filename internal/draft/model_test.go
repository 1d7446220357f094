package draft_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/draft"
	"berth/internal/provider"
)

func TestTheToggleCarriesAListedModelBothWays(t *testing.T) {
	listed := withOpenAI(t)
	manual := after(t, listed, draft.SetManual{true})

	assert.Equal(t, draft.FieldManualModel, manual.View(false).ModelField)
	assert.Equal(t, gpt, manual.Value(draft.FieldManualModel))
	assert.Empty(t, manual.Value(draft.FieldModel))
	assert.Equal(t, listed, after(t, manual, draft.SetManual{false}))
}

func TestReturningToTheListClearsAnUnlistedModel(t *testing.T) {
	before := withOpenAI(t, draft.TypeModel{owl})
	d := after(t, before, draft.SetManual{false})

	assert.Empty(t, d.Value(draft.FieldModel)+d.Value(draft.FieldManualModel))
	assert.Equal(t, before.JSON, d.JSON)
	assert.Equal(t, secretA, d.SecretID)
	_, err := d.Plan(false)
	assert.Equal(t, []draft.Field{draft.FieldModel}, fieldsOf(err))
}

func TestAModelIDReachesTheProviderExactly(t *testing.T) {
	for _, id := range []string{owl, "custom/m", "openai/gpt", `a"b\c`} {
		d := withEndpoint(t, draft.TypeModel{" " + id + " "})
		assert.Equal(t, " "+id+" ", d.Value(draft.FieldManualModel))
		assert.Equal(t, id, savedModel(t, d).Model)

		reopened := reopen(t, d)
		assert.Equal(t, id, savedModel(t, reopened).Model)

		switched := after(t, reopened, draft.ChooseProvider{provider.OpenAI}, draft.ChooseSecret{secretA}, draft.TypeModel{id})
		assert.Equal(t, "openai/"+id, savedModel(t, switched).Ref())
	}
}

func TestAnUnusableModelIDIsKeptButNotUsed(t *testing.T) {
	for _, typed := range []string{"gpt\u200b5", "a\nb", strings.Repeat("x", 257)} {
		d, err := draft.Apply(withOpenAI(t), draft.TypeModel{typed})

		assert.Equal(t, []draft.Field{draft.FieldManualModel}, fieldsOf(err))
		assert.Equal(t, typed, d.ModelText)
		assert.Equal(t, gpt, d.Model)
	}
}

func TestSettingsPassToTheNextModelAcrossAProviderChange(t *testing.T) {
	d := withOpenAI(t,
		draft.EditJSON{`{agents: {defaults: {model: 'openai/x', models: {'openai/x': {/* mine */ alias: 'main'}}}}}`},
		draft.ChooseProvider{provider.Anthropic}, draft.ChooseModel{claude})

	ref := `"anthropic/` + claude + `"`
	assert.Equal(t, `{agents: {defaults: {model: `+ref+`, models: {`+ref+`: {/* mine */ alias: 'main', "agentRuntime": {"id": "openclaw"}}}}}}`, d.JSON)
}

func TestAnEndpointsListLastsUntilItsAddressChanges(t *testing.T) {
	store := draft.StoreModels{"https://lab.test/v1", []provider.Model{{ID: owl}, {ID: "b"}, {ID: ""}, {ID: "c\n"}}}
	assert.Equal(t, draft.FieldManualModel, withEndpoint(t).View(false).ModelField)

	d := withEndpoint(t, store)
	assert.Equal(t, store.Models[:2], d.View(false).Models)
	assert.Equal(t, owl, d.Value(draft.FieldModel))
	assert.Equal(t, "b", savedModel(t, after(t, d, draft.ChooseModel{"b"})).Model)
	assert.NotEmpty(t, after(t, d, draft.SetBaseURL{"lab.test/v1/"}).Listed)

	moved := after(t, d, draft.SetBaseURL{"other.test"}, store)
	assert.Empty(t, moved.Listed)
	assert.Equal(t, owl, moved.Value(draft.FieldManualModel))
	assert.Empty(t, after(t, d, draft.ChooseProvider{provider.OpenAI}, store).Listed)
}

func TestAListDoesNotHideATypedModelThatItLacks(t *testing.T) {
	d := withEndpoint(t, draft.StoreModels{"https://lab.test/v1", []provider.Model{{ID: "b"}}})

	assert.Equal(t, draft.FieldManualModel, d.View(false).ModelField)
	assert.Equal(t, owl, d.Model)
}

func TestFallbacksAreSplitAtCommasAndLines(t *testing.T) {
	d := withOpenAI(t, draft.SetFallbacks{" a,, " + owl + "\r\nb, a\n"})

	assert.Equal(t, " a,, "+owl+"\nb, a\n", d.Value(draft.FieldFallbacks))
	assert.Contains(t, string(planOf(t, d).Values), `"fallbacks":["openai/a","openai/`+owl+`","openai/b"]`)
}

func TestTooManyFallbacksAreRefusedAtTheirField(t *testing.T) {
	_, err := draft.Apply(withOpenAI(t), draft.SetFallbacks{"a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q"})

	require.ErrorContains(t, err, "16")
	assert.Equal(t, []draft.Field{draft.FieldFallbacks}, fieldsOf(err))
}
