package draft_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/draft"
	"berth/internal/provider"
)

type post = map[draft.Field]string

func posted(d draft.Draft, inputs post) (draft.Draft, error) {
	return draft.ApplyAll(d, draft.Edits(d, inputs)...)
}

func TestOnePostCanFillTheWholeForm(t *testing.T) {
	inputs := post{
		draft.FieldName: "Triage", draft.FieldProvider: "compatible", draft.FieldBaseURL: "lab.test", draft.FieldKeySource: "secret",
		draft.FieldSecret: secretA, draft.FieldManualModel: owl, draft.FieldFallbacks: "a", "binding-K": secretB, "file-user": "Sam",
		draft.FieldJSON: `{a: "${K}", agents: {defaults: {model: "anthropic/x"}}}`,
	}

	d := after(t, draft.New(), draft.Edits(draft.New(), inputs)...)

	delete(inputs, draft.FieldJSON)
	for field, value := range inputs {
		assert.Equal(t, value, d.Value(field), field)
	}
	assert.Equal(t, "custom/"+owl, savedModel(t, d).Ref())
}

func TestUnchangedAndUnknownInputsDoNothing(t *testing.T) {
	d := withOpenAI(t, draft.EditFile{"USER.md", "a\nb"})
	assert.Empty(t, draft.Edits(d, post{
		draft.FieldModel: gpt, draft.FieldSecret: secretA, "file-user": "a\r\nb", draft.FieldKey: "sk-demo-41", "csrf": "x", "file-other": "x",
	}))
}

func TestAChoiceFromTheOldProvidersListIsIgnored(t *testing.T) {
	d := withOpenAI(t)
	d = after(t, d, draft.Edits(d, post{draft.FieldProvider: "anthropic", draft.FieldModel: otherGPT})...)

	assert.Equal(t, provider.Anthropic, d.Provider)
	assert.Empty(t, d.Model)
}

func TestASecretForARefusedProviderIsNotGivenToTheOldOne(t *testing.T) {
	d, err := posted(withOpenAI(t), post{draft.FieldJSON: broken, draft.FieldProvider: "anthropic", draft.FieldSecret: secretB, draft.FieldName: "Kept"})

	assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
	assert.Equal(t, secretA, d.SecretID)
	assert.Equal(t, "Kept", d.Name)
}

func TestValuesThatTheFormDoesNotOfferAreRefused(t *testing.T) {
	before := withMembers(t, `a: "${K}"`)
	for field, value := range (post{
		draft.FieldProvider: "other", draft.FieldMethod: "none", draft.FieldKeySource: "other", draft.FieldSecret: "sk-demo-41", "binding-K": "sk-demo-41",
		draft.FieldHarness: "other", draft.FieldSource: "sk-demo-41", draft.FieldAccount: "sk-demo-41",
	}) {
		d, err := posted(before, post{field: value})

		assert.Equal(t, []draft.Field{field}, fieldsOf(err))
		assert.Equal(t, before, d)
	}
}

func TestASavedConfigurationLocksWhatWouldChangeIt(t *testing.T) {
	for _, field := range []draft.Field{
		draft.FieldProvider, draft.FieldBaseURL, draft.FieldMethod, draft.FieldModel, draft.FieldManualModel, draft.FieldFallbacks, draft.FieldJSON, "binding-K",
		draft.FieldHarness,
	} {
		assert.True(t, field.Rewrites(), field)
	}
	for _, field := range []draft.Field{
		draft.FieldName, draft.FieldKeySource, draft.FieldKey, draft.FieldSecret, draft.FieldSource, draft.FieldAccount, draft.FieldKeepKey, "file-soul",
	} {
		assert.False(t, field.Rewrites(), field)
	}
	for _, action := range []draft.Action{draft.SetManual{}, draft.ResetTemplate{}, draft.UndoReset{}, draft.MoveLiteral{}} {
		assert.True(t, draft.Rewrites(action), "%T", action)
	}
}
