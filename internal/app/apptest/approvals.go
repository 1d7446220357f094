package apptest

import (
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/plugin"
)

// RunningCodexWith deploys a Codex Agent that has plugins, and returns its ID.
func (b *Berth) RunningCodexWith(plugins plugin.Selections) string {
	b.tb.Helper()
	created, err := b.Agents.Create(b.tb.Context(), b.Admin, b.Namespace, agent.Input{
		Name:            "Wren",
		ConfigurationID: b.Configuration(CodexValues(OpenAIModel()), nil).ID,
		Options:         agent.Options{HarnessAuth: KeyFrom(b.Namespace, b.Secret("Key of Wren", Key).ID), Plugins: plugins},
	})
	require.NoError(b.tb, err)
	require.Nil(b.tb, b.Deploy(created.ID).Error)
	return b.AwaitStatus(created.ID, agent.Running).ID
}
