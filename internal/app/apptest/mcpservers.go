package apptest

import (
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/mcpserver"
	"berth/internal/plugin"
)

// MCPServer registers a server, with a Secret of its own unless token is empty.
func (b *Berth) MCPServer(name, url, token string) mcpserver.Server {
	b.tb.Helper()
	in := mcpserver.Input{Name: name, URL: url}
	if token != "" {
		in.SecretRef = new(b.Secret("Token of "+name, token).Ref)
	}
	created, err := b.Servers.Create(b.tb.Context(), b.Admin, b.Namespace, in)
	require.NoError(b.tb, err)
	return created
}

// AgentUsing is [Berth.Agent] with one plugin enabled.
func (b *Berth) AgentUsing(name, pluginID string) agent.Agent {
	b.tb.Helper()
	created, err := b.Agents.Create(b.tb.Context(), b.Admin, b.Namespace, agent.Input{
		Name: name, ConfigurationID: b.Configuration(Values(), nil).ID,
		Options: agent.Options{
			HarnessAuth: KeyFrom(b.Namespace, b.Secret("Key of "+name, Key).ID),
			Plugins:     plugin.Selections{pluginID: {Enabled: true}},
		},
	})
	require.NoError(b.tb, err)
	return created
}
