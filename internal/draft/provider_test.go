package draft_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/draft"
	"berth/internal/provider"
)

func TestAProviderChangeResetsCredentialAndModelButNotTheJSON(t *testing.T) {
	before := withEndpoint(t, draft.SetFallbacks{"b"})
	d := after(t, before, draft.ChooseProvider{provider.Anthropic})

	assert.Equal(t, before.JSON, d.JSON)
	assert.NotEqual(t, before.KeyScope(), d.KeyScope())
	assert.Equal(t, []draft.Field{draft.FieldKey, draft.FieldModel}, d.View(false).Missing)
	assert.Empty(t, d.SecretID+d.BaseURL+d.Fallbacks+d.ModelText)

	back := after(t, d, draft.ChooseProvider{provider.Compatible})
	assert.Equal(t, "https://lab.test/v1", back.BaseURL)
	assert.Equal(t, "b", back.Fallbacks)
}

func TestChoosingTheSameAgainResetsNothing(t *testing.T) {
	assert.Equal(t, withOpenAI(t), withOpenAI(t, draft.ChooseProvider{provider.OpenAI}, draft.ChooseMethod{draft.APIKey}))
}

func TestOfflineEchoNeedsOnlyAName(t *testing.T) {
	d := withOpenAI(t, draft.ChooseProvider{provider.Echo})

	assert.Equal(t, "offline-echo/echo", savedModel(t, d).Ref())
	assert.Equal(t, draft.Credential{Method: draft.NoKey}, planOf(t, d).Credential)
	assert.NotContains(t, d.JSON, "providers")
	assert.Equal(t, "echo", after(t, d, draft.ChooseMethod{draft.APIKey}).Model)
}

func TestOnlyProvidersThatAllowItOfferNoKey(t *testing.T) {
	for kind, want := range map[provider.Kind][]draft.Method{
		provider.OpenAI:     {draft.APIKey},
		provider.Anthropic:  {draft.APIKey},
		provider.Compatible: {draft.APIKey, draft.NoKey},
		provider.Echo:       {draft.NoKey, draft.APIKey},
	} {
		d := after(t, draft.New(), draft.ChooseProvider{kind})
		assert.Equal(t, want, d.View(false).Methods)
		assert.Equal(t, want[0], d.Method)
	}
}

func TestAMethodChangeResetsCredentialAndModel(t *testing.T) {
	before := withEndpoint(t)
	d := after(t, before, draft.ChooseMethod{draft.NoKey})

	assert.Empty(t, d.SecretID+d.Model+d.ModelText)
	assert.Equal(t, before.JSON, d.JSON)
	assert.Equal(t, before.BaseURL, d.BaseURL)
}

func TestAMethodChangeKeepsTheModelWhileTheJSONIsBroken(t *testing.T) {
	d := withEndpoint(t, draft.EditJSON{broken}, draft.ChooseMethod{draft.NoKey})

	assert.Equal(t, draft.NoKey, d.Method)
	assert.Empty(t, d.SecretID)
	assert.Equal(t, owl, d.Model)
	assert.Equal(t, broken, d.JSON)
}

func TestOnlyTheShowingKeySourceIsUsed(t *testing.T) {
	d := withOpenAI(t)
	plan, err := d.Plan(true)
	require.NoError(t, err)
	assert.Equal(t, draft.Credential{Method: draft.APIKey, SecretID: secretA, Register: true}, plan.Credential)

	plan, err = after(t, d, draft.ChooseKeySource{draft.TypedKey}).Plan(true)
	require.NoError(t, err)
	assert.Equal(t, draft.Credential{Method: draft.APIKey, Typed: true, Register: true}, plan.Credential)
}

func TestTheBaseURLIsShownAsTypedAndSavedNormalized(t *testing.T) {
	for _, typed := range []string{"other.test", " https://other.test/v1 ", "other.test/v1/", "https://other.test/v1/chat/completions"} {
		d := withEndpoint(t, draft.SetBaseURL{typed})

		assert.Equal(t, typed, d.Value(draft.FieldBaseURL))
		assert.Contains(t, d.JSON, `"baseUrl": "https://other.test/v1"`)
		assert.Equal(t, savedModel(t, d), d.View(false).Target)
	}
}

func TestBaseURLAndModelGiveTheSameFormInEitherOrder(t *testing.T) {
	for _, text := range []string{draft.New().JSON, `{}`, `{a: 1}`, `{models: {providers: {custom: {timeoutSeconds: 5}}}}`} {
		d := after(t, draft.New(), draft.EditJSON{text}, draft.ChooseProvider{provider.Compatible})
		url, model := draft.SetBaseURL{"lab.test"}, draft.TypeModel{owl}

		assert.Equal(t, after(t, d, url, model), after(t, d, model, url))
	}
}

func TestAnEndpointWithNoAddressLeavesNoBlockBehind(t *testing.T) {
	d := withOpenAI(t, draft.ChooseProvider{provider.Compatible}, draft.TypeModel{owl}, draft.ChooseProvider{provider.Echo})
	assert.NotContains(t, d.JSON, "custom")
}

func TestAnUnusableBaseURLIsKeptAndStopsTheSubmit(t *testing.T) {
	for _, typed := range []string{"ftp://other.test", ""} {
		d, _ := draft.Apply(withEndpoint(t), draft.SetBaseURL{typed})

		assert.Equal(t, typed, d.BaseURL)
		assert.Equal(t, "https://lab.test/v1", d.View(false).Target.BaseURL)
		_, err := d.Plan(false)
		assert.Equal(t, []draft.Field{draft.FieldBaseURL}, fieldsOf(err))
	}
}
