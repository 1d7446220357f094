package draft_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/draft"
)

func withMembers(t *testing.T, members string) draft.Draft {
	t.Helper()
	return withOpenAI(t, draft.EditJSON{`{agents: {defaults: {model: "openai/` + gpt + `"}}, ` + members + `}`})
}

func TestEachReferenceNeedsASecret(t *testing.T) {
	d := withMembers(t, `a: {b: "${ONE} ${ONE}"}, c: {source: "env", id: "TWO"}`)
	d = after(t, d, draft.BindSecret{"ONE", secretB}, draft.BindSecret{"UNSEEN", secretB})

	assert.Equal(t, []draft.Binding{
		{Name: "ONE", Field: "binding-ONE", Path: "a.b", SecretID: secretB},
		{Name: "TWO", Field: "binding-TWO", Path: "c"},
	}, d.View(false).Bindings)
	assert.Equal(t, []draft.Field{"binding-TWO"}, d.View(false).Missing)
	plan, err := d.Plan(false)
	assert.Equal(t, []draft.Field{"binding-TWO"}, fieldsOf(err))
	assert.Equal(t, map[string]string{"ONE": secretB}, plan.Bindings)
	assert.NotContains(t, d.Bindings, "UNSEEN")
}

func TestABindingIsRememberedButSavedOnlyWhileReferenced(t *testing.T) {
	bound := after(t, withMembers(t, `a: "${ONE}"`), draft.BindSecret{"ONE", secretB})
	assert.Len(t, after(t, bound, draft.EditJSON{broken}).View(false).Bindings, 1)

	d := after(t, bound, jsonWithModel("openai/"+gpt))
	assert.Empty(t, planOf(t, d).Bindings)
	assert.Equal(t, map[string]string{"ONE": secretB}, planOf(t, after(t, d, draft.EditJSON{bound.JSON})).Bindings)
}

func TestALiteralCredentialMovesIntoABinding(t *testing.T) {
	const pointer = "/channels/slack/botToken"
	d := withMembers(t, `channels: {slack: {botToken: 'xoxb-demo' /* bot */}}`)
	assert.Equal(t, []draft.Literal{{Pointer: pointer, Path: "channels.slack.botToken"}}, d.View(false).Literals)
	assert.NotContains(t, fmt.Sprint(d.View(false)), "xoxb")
	value, err := d.LiteralValue(pointer)
	require.NoError(t, err)
	assert.Equal(t, "xoxb-demo", value)

	d = after(t, d, draft.MoveLiteral{pointer, secretB})

	assert.Contains(t, d.JSON, `botToken: "${SLACK_BOT_TOKEN}" /* bot */`)
	assert.Equal(t, map[string]string{"SLACK_BOT_TOKEN": secretB}, planOf(t, d).Bindings)
	assert.Equal(t, secretA, d.SecretID)
}

func TestOnlyTheCurrentProvidersKeyBecomesTheModelCredential(t *testing.T) {
	d := withMembers(t, `models: {providers: {openai: {apiKey: "sk-one"}, anthropic: {apiKey: "sk-two"}}}`)

	d = after(t, d, draft.MoveLiteral{"/models/providers/openai/apiKey", secretB}, draft.MoveLiteral{"/models/providers/anthropic/apiKey", secretA})

	assert.Contains(t, d.JSON, `{openai: {}, anthropic: {apiKey: "${ANTHROPIC_API_KEY}"}}`)
	assert.Equal(t, draft.Credential{Method: draft.APIKey, SecretID: secretB, Register: true}, planOf(t, d).Credential)
}

func TestNothingButALiteralCanBeReadOrMoved(t *testing.T) {
	const pointer = "/agents/defaults/model"
	before := withMembers(t, ``)

	_, err := before.LiteralValue(pointer)
	assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
	d, err := draft.Apply(before, draft.MoveLiteral{pointer, secretB})
	assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
	assert.Equal(t, before, d)
}
