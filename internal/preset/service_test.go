package preset_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/plugin"
	"berth/internal/preset"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func newBerth(t *testing.T) *apptest.Berth {
	t.Helper()
	return apptest.New(t, apptest.Options{WithoutSchema: true})
}

func presetsIn(t *testing.T, b *apptest.Berth, namespaceID string) []preset.Preset {
	t.Helper()
	page, err := b.Presets.List(t.Context(), b.Admin, namespaceID, "", db.Range{})
	require.NoError(t, err)
	return page.Items
}

func TestOnlyItsOwnerChangesAMembersPreset(t *testing.T) {
	t.Parallel()
	b, ctx := newBerth(t), t.Context()
	author, other := b.Actor("Author", access.Member, access.Namespace(b.Namespace)), b.Actor("Other", access.Member, access.Namespace(b.Namespace))
	created, err := b.Presets.Create(ctx, author, b.Namespace, preset.Input{Name: "Triage", Template: json.RawMessage("{}")})
	require.NoError(t, err)
	rename := preset.Patch{ExpectedGeneration: 1, Name: new("Sorting")}

	_, err = b.Presets.Update(ctx, other, b.Namespace, created.ID, rename)
	faulttest.Require(t, err, fault.Forbidden)
	faulttest.Require(t, b.Presets.Delete(ctx, other, b.Namespace, created.ID), fault.Forbidden)

	_, err = b.Presets.Update(ctx, author, b.Namespace, created.ID, rename)
	require.NoError(t, err)
	require.NoError(t, b.Presets.Delete(ctx, author, b.Namespace, created.ID))
	assert.Zero(t, b.Count(`access_bindings WHERE scope_id = ?`, created.ID))
}

func TestAPresetIsNotFoundThroughAnotherNamespace(t *testing.T) {
	t.Parallel()
	b, ctx := newBerth(t), t.Context()
	id := b.Preset("Triage", "{}").ID
	elsewhere, err := b.Namespaces.Create(ctx, b.Admin, "Elsewhere")
	require.NoError(t, err)

	_, err = b.Presets.Get(ctx, b.Admin, elsewhere.ID, id)
	faulttest.Require(t, err, fault.NotFound)
	_, err = b.Presets.Update(ctx, b.Admin, elsewhere.ID, id, preset.Patch{ExpectedGeneration: 1})
	faulttest.Require(t, err, fault.NotFound)
	faulttest.Require(t, b.Presets.Delete(ctx, b.Admin, elsewhere.ID, id), fault.NotFound)
}

func TestAnAgentSavedAsAPresetRendersItsSettingsWithoutItsKey(t *testing.T) {
	t.Parallel()
	const values = `{"z":9007199254740993,"{{ vars.key }}":["{{ vars.name }}","\\{{vars.a}} \\\\{{ vars.b }} <&>"],"token":"${TOKEN}",` +
		`"agents":{"defaults":{"model":"openai/gpt-5.4"}}}`
	b, ctx := newBerth(t), t.Context()
	plugins := plugin.Selections{"memory-wiki": {Enabled: false}}
	key, bound := b.Secret("Key", apptest.Key), map[string]string{"TOKEN": b.Secret("Token", "token-value").ID}
	a, err := b.Agents.Create(ctx, b.Admin, b.Namespace, agent.Input{
		Name: "Triage", ConfigurationID: b.Configuration(json.RawMessage(values), bound).ID,
		Options: agent.Options{
			HarnessAuth: apptest.KeyFrom(b.Namespace, key.ID), InitialFiles: map[string]string{"USER.md": "Private notes"},
			Plugins: plugins,
		},
	})
	require.NoError(t, err)

	saved, err := b.Presets.FromAgent(ctx, b.Actor("Member", access.Member, access.Namespace(b.Namespace)), b.Namespace, a.ID, "Like Triage")
	require.NoError(t, err)

	rendered, err := saved.Template.Render(inputs{"name": "Second"})
	require.NoError(t, err)
	assert.Equal(t, preset.Rendered{
		Name: "Second", Values: json.RawMessage(values), SecretBindings: configuration.BindSecrets(b.Namespace, bound), PasswordVariable: "key",
		Options: agent.Options{HarnessAuth: &agent.HarnessAuth{Method: agent.MethodAPIKey}, ExecutionMode: compute.Embedded, Plugins: plugins},
	}, rendered)
}

func TestAnAgentWithNoKeyGivesAPresetWithNoPassword(t *testing.T) {
	t.Parallel()
	b, ctx := newBerth(t), t.Context()
	a, err := b.Agents.Create(ctx, b.Admin, b.Namespace, agent.Input{Name: "Keyless", ConfigurationID: b.Configuration(apptest.Values(), nil).ID})
	require.NoError(t, err)

	saved, err := b.Presets.FromAgent(ctx, b.Admin, b.Namespace, a.ID, "Keyless")
	require.NoError(t, err)
	rendered, err := saved.Template.Render(inputs{"name": "Second"})
	require.NoError(t, err)
	assert.Empty(t, rendered.PasswordVariable)
	assert.Nil(t, rendered.Options.HarnessAuth)
}

func TestSavingAnAgentAsAPresetNeedsToReadIt(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	_, err := b.Presets.FromAgent(t.Context(), b.Holder(access.Namespace(b.Namespace), "create preset"), b.Namespace, b.Agent("Triage").ID, "Copy")
	faulttest.Require(t, err, fault.Forbidden)
	assert.Zero(t, b.Count(`presets WHERE name = 'Copy'`))
}
