package local_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/provider"
)

func TestDedicatedModeCanBeSwitchedOff(t *testing.T) {
	on, off := newFixture(t, local.Options{}), newFixture(t, local.Options{Offer: compute.Offer{NoDedicated: true}})
	both, embedded := []compute.Mode{compute.Embedded, compute.Dedicated}, []compute.Mode{compute.Embedded}

	assert.Equal(t, both, on.Capabilities().Modes)
	assert.Equal(t, both, on.Capabilities().Provisions)
	assert.Equal(t, embedded, off.Capabilities().Modes)
	assert.Equal(t, embedded, off.Capabilities().Provisions)
	require.NoError(t, on.CheckPlacement(compute.Demand{Mode: compute.Dedicated}))
	require.NoError(t, off.CheckPlacement(compute.Demand{Mode: compute.Embedded}))
	var refusal *compute.Refusal
	require.ErrorAs(t, off.CheckPlacement(compute.Demand{Mode: compute.Dedicated}), &refusal)
	assert.Equal(t, compute.FieldMode, refusal.Field)
	assert.Equal(t, "--dedicated=false", refusal.Setting)
}

func TestAMissingOperatorKeyIsRefusedByItsSetting(t *testing.T) {
	for kind, setting := range map[provider.Kind]string{
		provider.OpenAI:     "BERTH_OPERATOR_KEY_OPENAI",
		provider.Anthropic:  "BERTH_OPERATOR_KEY_ANTHROPIC",
		provider.Compatible: "BERTH_OPERATOR_KEY_COMPATIBLE",
	} {
		demand := compute.Demand{Mode: compute.Embedded, OperatorKey: kind}
		var refusal *compute.Refusal
		require.ErrorAs(t, newFixture(t, local.Options{}).CheckPlacement(demand), &refusal)
		assert.Equal(t, compute.FieldKey, refusal.Field)
		assert.Equal(t, setting, refusal.Setting)

		supplied := newFixture(t, local.Options{Offer: compute.Offer{OperatorKeys: map[provider.Kind]string{kind: modelKey}}})
		require.NoError(t, supplied.CheckPlacement(demand))
		assert.Equal(t, modelKey, supplied.OperatorKey(kind))
	}
	assert.NoError(t, newFixture(t, local.Options{}).CheckPlacement(compute.Demand{OperatorKey: provider.Echo}))
}
