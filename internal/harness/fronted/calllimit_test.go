package fronted_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness/openclaw"
	"berth/internal/plugin"
)

func TestEachRuntimeGetsAServersCallLimitAndItsTokenOnlyInTheEnvironment(t *testing.T) {
	const agentToken = "token-of-the-agent"
	spec := specFor(custom)
	spec.Servers = map[string]plugin.Endpoint{"berth": {Name: "Berth", URL: "http://127.0.0.1:1/mcp", Token: agentToken, CallLimit: 6 * time.Minute}}

	codex := *launch(t, spec).Companion
	gateway, err := openclaw.New(userCache(t)).Launch(spec, compute.Placement{})

	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(codex.Command), "tool_timeout_sec = 360")
	assert.Equal(t, "360000", setting(t, gateway, "mcp.servers.berth.requestTimeoutMs"))
	for _, process := range []compute.Process{codex, gateway} {
		assert.Contains(t, fmt.Sprint(process.Env), agentToken)
		assert.NotContains(t, fmt.Sprintf("%s %s", process.Command, process.Files), agentToken)
	}
}
