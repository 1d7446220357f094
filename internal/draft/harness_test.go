package draft_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/harness"
	"berth/internal/provider"
)

var (
	codex    = draft.ChooseHarness{harness.Codex}
	openClaw = draft.ChooseHarness{harness.OpenClaw}
)

func TestCodexOffersItsOwnMethodsOnlyWithOpenAI(t *testing.T) {
	for kind, want := range map[provider.Kind][]draft.Method{
		provider.OpenAI:     {draft.APIKey, draft.AccessToken, draft.IssuedAccount, draft.ChatGPT},
		provider.Compatible: {draft.APIKey, draft.NoKey},
		provider.Echo:       {draft.NoKey, draft.APIKey},
	} {
		d := after(t, draft.New(), draft.ChooseProvider{kind}, codex)
		assert.Equal(t, want, d.View(false).Methods)
		assert.Equal(t, "dedicated", d.Value(draft.FieldMode))
	}
	_, err := draft.ApplyAll(draft.New(), draft.ChooseProvider{provider.Anthropic}, codex)
	assert.Equal(t, []draft.Field{draft.FieldHarness}, fieldsOf(err))
}

func TestAHarnessChangeUnderAnAPIKeyKeepsCredentialAndModel(t *testing.T) {
	for _, before := range []draft.Draft{withOpenAI(t), withEndpoint(t)} {
		d := after(t, before, codex)

		assert.Equal(t, planOf(t, before).Credential, planOf(t, d).Credential)
		assert.Equal(t, before.KeyScope(), d.KeyScope())
		assert.Equal(t, before.Model, savedModel(t, d).Model)
		assert.Equal(t, provider.Responses, savedModel(t, d).API)
		assert.Equal(t, harness.Codex, configuration.Harness(planOf(t, d).Values))
		assert.Equal(t, before, after(t, d, openClaw))
	}
}

func TestLeavingCodexDropsAMethodThatOnlyItHas(t *testing.T) {
	before := withOpenAI(t, codex, draft.ChooseMethod{draft.AccessToken}, draft.ChooseSecret{secretB}, draft.ChooseModel{gpt})
	for _, action := range []draft.Action{openClaw, draft.ChooseProvider{provider.Compatible}} {
		d := after(t, before, action)

		assert.Equal(t, harness.OpenClaw, d.Harness)
		assert.Equal(t, "embedded", d.Value(draft.FieldMode))
		assert.Equal(t, draft.APIKey, d.Method)
		assert.Empty(t, d.SecretID+d.Model)
	}
}

func TestTheHarnessFollowsTheJSON(t *testing.T) {
	d := withOpenAI(t, draft.EditJSON{withOpenAI(t, codex).JSON})
	assert.Equal(t, harness.Codex, d.Harness)
	assert.Equal(t, secretA, d.SecretID)
	assert.Equal(t, harness.OpenClaw, after(t, d, jsonWithModel("openai/"+gpt)).Harness)
}

const oddAllow = `plugins: {allow: "slack"}`

func TestARefusedHarnessChangeKeepsTheLastGoodValuesUntilTheJSONIsCorrected(t *testing.T) {
	for says, members := range map[string]string{"array of strings. Make it one, or remove it": oddAllow, "nearer zero": "n: 1e400", "Line 1": "n n"} {
		before := withMembers(t, members)
		d, err := draft.Apply(before, codex)

		require.ErrorContains(t, err, says)
		assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
		assert.Equal(t, before, d)
		assert.Equal(t, harness.Codex, after(t, d, jsonWithModel("openai/"+gpt), codex).Harness)
	}
}

func TestWhileCodexCannotRewriteTheMethodStillChanges(t *testing.T) {
	text := `{agents: {defaults: {model: "openai/` + gpt + `"}}, models: {providers: {openai: {agentRuntime: {id: "codex"}}}}, ` + oddAllow + `}`
	before := withOpenAI(t, codex, draft.EditJSON{text})
	d, err := draft.ApplyAll(before, draft.ChooseModel{otherGPT}, draft.ChooseMethod{draft.IssuedAccount})

	assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
	assert.Equal(t, draft.FieldAccount, d.View(false).CredentialField)
	assert.Empty(t, d.SecretID)
	assert.Equal(t, gpt, d.Model)
	assert.Equal(t, text, d.JSON)
}

func TestCodexGetsAGatewayForBrowserChatOrFallbacks(t *testing.T) {
	assert.False(t, withOpenAI(t, codex).View(false).NeedsGateway)
	assert.False(t, withEndpoint(t, codex).View(false).NeedsGateway)
	for _, action := range []draft.Action{draft.Tick{draft.FieldBrowserChat, true}, draft.SetFallbacks{otherGPT}} {
		assert.True(t, withOpenAI(t, codex, action).View(false).NeedsGateway)
		assert.False(t, withOpenAI(t, action).View(false).NeedsGateway, "OpenClaw is one itself")
	}
}

func TestEachMethodAsksForItsCredentialAndKeepsItWhenReopened(t *testing.T) {
	for _, tc := range []struct {
		want    draft.Credential
		field   draft.Field
		actions []draft.Action
	}{
		{draft.Credential{Method: draft.APIKey, SecretID: secretB}, draft.FieldKey, []draft.Action{draft.ChooseSecret{secretB}, draft.Tick{draft.FieldKeepKey, false}}},
		{draft.Credential{Method: draft.APIKey, SourceID: source}, draft.FieldKey, []draft.Action{draft.ChooseKeySource{draft.GatewayKey}, draft.ChooseSource{source}}},
		{draft.Credential{Method: draft.AccessToken, SecretID: secretB}, draft.FieldKey, []draft.Action{draft.ChooseSecret{secretB}}},
		{draft.Credential{Method: draft.IssuedAccount, SecretID: secretB}, draft.FieldAccount, []draft.Action{draft.ChooseAccount{secretB}}},
		{draft.Credential{Method: draft.ChatGPT, SourceID: source}, draft.FieldSource, []draft.Action{draft.ChooseSource{source}}},
	} {
		d := after(t, draft.New(), draft.SetName{"Triage"}, codex, draft.ChooseMethod{tc.want.Method}, draft.ChooseModel{gpt})
		_, err := d.Plan(false)
		assert.Equal(t, []draft.Field{tc.field}, fieldsOf(err))

		d = after(t, d, tc.actions...)
		assert.Equal(t, tc.want, planOf(t, d).Credential)
		assert.Equal(t, tc.want, planOf(t, reopen(t, d)).Credential)
	}
}
