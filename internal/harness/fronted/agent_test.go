//go:build full

package fronted_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/harness"
)

const agentID = "agt_5d1c7e20-3b8a-4f69-a2d4-90e6b7c1f358"

var workspace = map[string]string{
	"AGENTS.md":   "Trim the lamp before dusk.",
	"SOUL.md":     "Speak as calmly as slack water.",
	"IDENTITY.md": "You are Wren, keeper of the lighthouse.",
	"USER.md":     "You work for the harbour master.",
}

// agent is real runtimes in the local driver's sandbox.
type agent struct {
	driver  *local.Driver
	runtime harness.Runtime
	changed chan struct{}
}

func newAgent(t *testing.T) *agent {
	t.Helper()
	a := &agent{changed: make(chan struct{}, 1)}
	var err error
	a.driver, err = local.New(local.Options{
		DataDir: t.TempDir(), RequireSandbox: true, Bubblewrap: userCache(t).Bubblewrap,
		OnChange: func(string) {
			select {
			case a.changed <- struct{}{}:
			default:
			}
		},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		if logs, err := a.driver.Logs(ctx, agentID, ""); err == nil && t.Failed() {
			t.Log(strings.Join(logs.Lines, "\n"))
		}
		require.NoError(t, a.driver.Close(ctx))
	})
	return a
}

// deploy replaces what the Agent runs, and returns once that is ready.
func (a *agent) deploy(t *testing.T, runtime harness.Runtime, spec harness.Spec) {
	t.Helper()
	a.runtime = runtime
	at, err := a.driver.Place(t.Context(), agentID)
	require.NoError(t, err)
	require.NoError(t, a.driver.SeedWorkspace(t.Context(), agentID, workspace))
	process, err := runtime.Launch(spec, at)
	require.NoError(t, err)
	require.NoError(t, a.driver.Start(t.Context(), agentID, process))

	for seen := a.driver.Observe(agentID); seen.Phase != compute.Ready; seen = a.driver.Observe(agentID) {
		require.Empty(t, seen.LastExit)
		<-a.changed
	}
}

// say returns the reply to a message, and the last state of each tool call.
func (a *agent) say(ctx context.Context, message string) (reply string, tools map[string]harness.ToolCall, err error) {
	to := harness.Endpoint{Token: token, Dial: func(ctx context.Context) (net.Conn, error) { return a.driver.Dial(ctx, agentID) }}
	tools = map[string]harness.ToolCall{}
	err = a.runtime.Converse(ctx, to, harness.Turn{Session: "same", Message: message}, func(event harness.Event) {
		if event.Tool != nil {
			tools[event.Tool.ID] = *event.Tool
		} else {
			reply = event.Reply
		}
	})
	return reply, tools, err
}
