package preset_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/harness"
	"berth/internal/naming"
	"berth/internal/preset"
	"berth/internal/provider"
)

func TestEachNamespaceHasItsOwnStandardPresets(t *testing.T) {
	t.Parallel()
	b, ctx := newBerth(t), t.Context()
	for _, p := range presetsIn(t, b, b.Namespace) {
		assert.True(t, naming.IsID("pre", p.ID), p.ID)
		_, err := b.Presets.Update(ctx, b.Admin, b.Namespace, p.ID, preset.Patch{ExpectedGeneration: 1, Name: new("Our " + p.Name)})
		require.NoError(t, err)
		require.NoError(t, b.Presets.Delete(ctx, b.Admin, b.Namespace, p.ID))
	}
	require.Equal(t, 4, b.Count(`audit_events WHERE action = 'delete' AND target_name LIKE 'Our %'`))

	second, err := b.Namespaces.Create(ctx, b.Admin, "Second")
	require.NoError(t, err)
	var names []string
	for _, p := range presetsIn(t, b, second.ID) {
		names = append(names, p.Name)
	}
	assert.Equal(t, []string{"Coding Agent", "No-key trial", "Standard Codex", "Standard OpenClaw"}, names)

	require.NoError(t, b.Namespaces.Delete(ctx, b.Admin, second.ID))
	assert.Zero(t, b.Count("presets"))
}

func TestEachStandardPresetIsWhatTheFormWritesAndPassesPreflight(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: testing.Short()})
	// The strictest Namespace must be able to use them too.
	_, err := b.Namespaces.RequireGateway(t.Context(), b.Admin, b.Namespace, true)
	require.NoError(t, err)
	starter, err := configuration.ParseDocument(configuration.Starter())
	require.NoError(t, err)
	wanted := map[string]struct {
		provider provider.Kind
		harness  harness.ID
	}{
		"Standard OpenClaw": {provider.OpenAI, harness.OpenClaw}, "Standard Codex": {provider.OpenAI, harness.Codex},
		"Coding Agent": {provider.OpenAI, harness.Codex}, "No-key trial": {provider.Echo, harness.OpenClaw},
	}
	standard := presetsIn(t, b, b.Namespace)
	require.Len(t, standard, len(wanted))

	for _, p := range standard {
		want := wanted[p.Name]
		rendered, err := p.Template.Render(inputs{"name": "Triage"})
		require.NoError(t, err, p.Name)
		written, err := starter.WithModel(provider.Target{Kind: want.provider, Name: string(want.provider), Model: want.provider.Models()[0].ID}, want.harness)
		require.NoError(t, err)

		assert.Equal(t, string(written.JSON()), string(rendered.Values), p.Name)
		assert.False(t, configuration.NeedsGateway(rendered.Values), p.Name)
		assert.Equal(t, want.provider.NeedsKey(), rendered.PasswordVariable != "", p.Name)
		assert.NoError(t, b.Agents.Preflight(t.Context(), b.Admin, b.Namespace, agent.Proposal{
			Name: &rendered.Name, Options: rendered.Options, Configuration: configuration.Input{Kind: configuration.KindAgent, Values: rendered.Values},
		}), p.Name)
	}
}
