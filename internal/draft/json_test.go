package draft_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/provider"
)

func TestTheFormFollowsThePrimaryModelInTheJSON(t *testing.T) {
	for ref, want := range map[string]struct {
		kind            provider.Kind
		field           draft.Field
		model, secretID string
	}{
		"openai/" + otherGPT:  {provider.OpenAI, draft.FieldModel, otherGPT, secretA},
		"openai/" + owl:       {provider.OpenAI, draft.FieldManualModel, owl, secretA},
		"anthropic/" + claude: {provider.Anthropic, draft.FieldModel, claude, ""},
		"lab/" + owl:          {provider.Compatible, draft.FieldManualModel, owl, ""},
		"no-provider":         {provider.OpenAI, draft.FieldModel, "", secretA},
	} {
		t.Run(ref, func(t *testing.T) {
			d := withOpenAI(t, jsonWithModel(ref))

			assert.Equal(t, jsonWithModel(ref).Text, d.JSON)
			assert.Equal(t, want.kind, d.Provider)
			assert.Equal(t, want.field, d.View(false).ModelField)
			assert.Equal(t, want.model, d.Value(want.field))
			assert.Equal(t, want.secretID, d.SecretID)
		})
	}
}

func TestTheListIsThatOfAProviderThatCameFromTheJSON(t *testing.T) {
	d := withOpenAI(t, jsonWithModel("anthropic/unlisted"), draft.SetManual{false})
	assert.Equal(t, provider.Anthropic.Models(), d.View(false).Models)
}

func TestGivingAKnownProviderAnAddressDropsItsKey(t *testing.T) {
	d := withOpenAI(t, draft.EditJSON{`{agents: {defaults: {model: "openai/` + gpt + `"}}, models: {providers: {openai: {baseUrl: "lab.test"}}}}`})

	assert.Equal(t, provider.Compatible, d.Provider)
	assert.Equal(t, "lab.test", d.BaseURL)
	assert.Equal(t, gpt, d.Model)
	assert.Empty(t, d.SecretID)
}

func TestTheFormFollowsBaseURLAndFallbacksInTheJSON(t *testing.T) {
	d := withEndpoint(t, draft.SetFallbacks{"a"})
	d = after(t, d, draft.EditJSON{strings.NewReplacer("lab.test", "other.test", `"custom/a"`, `"custom/b", "openai/c"`).Replace(d.JSON)})

	assert.Equal(t, "https://other.test/v1", d.BaseURL)
	assert.Equal(t, "b", d.Fallbacks)
	assert.Equal(t, secretA, d.SecretID)
}

func TestAnUnrelatedEditDoesNotBringBackAnOldProvider(t *testing.T) {
	d := withOpenAI(t, draft.ChooseProvider{provider.Anthropic}, draft.ChooseSecret{secretB})
	d = after(t, d, draft.EditJSON{broken}, draft.EditJSON{"// note\n" + d.JSON})

	assert.Equal(t, provider.Anthropic, d.Provider)
	assert.Equal(t, secretB, d.SecretID)
	assert.True(t, d.View(false).DropsComments)
}

func TestARefusedRewriteChangesNothingAndWorksAfterACorrection(t *testing.T) {
	const model = `agents: {defaults: {model: "anthropic/x"}}`
	for says, text := range map[string]string{
		"Line 3, column 3":                    broken,
		"a[0].b":                              `{` + model + `, a: [{b: 1e400}]}`,
		"must be an object":                   `[]`,
		".models must be an array of objects": `{` + model + `, models: {providers: {anthropic: {models: ["x"]}, openai: {models: {}}}}}`,
	} {
		for _, action := range []draft.Action{draft.ChooseModel{claude}, draft.ChooseProvider{provider.OpenAI}} {
			before := withOpenAI(t, jsonWithModel("anthropic/x"), draft.EditJSON{text})

			d, err := draft.Apply(before, action)

			require.ErrorContains(t, err, says)
			assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
			assert.Equal(t, before, d)
			assert.Contains(t, d.View(false).Problem, says)
			assert.Empty(t, after(t, d, jsonWithModel("anthropic/x"), action).View(false).Problem)
		}
	}
}

func TestTextTypedWhileTheJSONIsBrokenIsWrittenOnSubmit(t *testing.T) {
	good := withEndpoint(t)
	d, err := draft.ApplyAll(good, draft.EditJSON{broken}, draft.SetBaseURL{"other.test"}, draft.TypeModel{"next"}, draft.SetFallbacks{"a"})
	assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
	assert.Equal(t, good.View(false).Target, d.View(false).Target)

	d = after(t, d, draft.EditJSON{good.JSON})

	want := after(t, good, draft.SetBaseURL{"other.test"}, draft.TypeModel{"next"}, draft.SetFallbacks{"a"})
	assert.Equal(t, want, planOf(t, d).Draft)
	assert.Equal(t, want, after(t, d, draft.Settle{}))
}

func TestCRLFAndABOMEqualThePlainForm(t *testing.T) {
	plain := withOpenAI(t, draft.EditJSON{"{\n}\n"}, draft.EditFile{"USER.md", "a\nb"})
	assert.Equal(t, plain, withOpenAI(t, draft.EditJSON{"\uFEFF{\r\n}\r\n"}, draft.EditFile{"USER.md", "\uFEFFa\r\nb"}))
}

func TestResetKeepsTheModelAndCanBeUndone(t *testing.T) {
	good := withEndpoint(t, draft.SetFallbacks{"a"})
	for _, typed := range []string{"// mine\n" + good.JSON, broken} {
		d := after(t, good, draft.EditJSON{typed}, draft.ResetTemplate{}, draft.ResetTemplate{})

		assert.Equal(t, good.JSON, d.JSON)
		assert.True(t, d.View(false).CanUndoReset)

		d = after(t, d, draft.UndoReset{})
		assert.Equal(t, typed, d.JSON)
		assert.Equal(t, good.View(false).Target, d.View(false).Target)
		assert.False(t, d.View(false).CanUndoReset)
	}
}

func TestResetWithNoModelGivesTheStarter(t *testing.T) {
	assert.Equal(t, configuration.Starter(), after(t, draft.New(), draft.EditJSON{broken}, draft.ResetTemplate{}).JSON)
}

func TestUndoKeepsWhatWasDoneSinceTheReset(t *testing.T) {
	reset := withOpenAI(t, draft.EditJSON{"{/* mine */}"}, draft.ResetTemplate{})

	d := after(t, reset, draft.ChooseModel{otherGPT}, draft.UndoReset{})
	assert.Contains(t, d.JSON, "/* mine */")
	assert.Equal(t, otherGPT, savedModel(t, d).Model)

	assert.Equal(t, "{b: 1}", after(t, reset, draft.EditJSON{"{b: 1}"}, draft.UndoReset{}).JSON)
}
