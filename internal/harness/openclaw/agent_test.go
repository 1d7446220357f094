package openclaw_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/harness"
	"berth/internal/harness/openclaw"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/toolchain"
)

const (
	agentID  = "agt_0b9f6a52-7c1e-4d3a-9f40-5a2c8e1d7b63"
	identity = "You are Wren, keeper of the lighthouse."
)

// agent is a real OpenClaw gateway in the local driver's sandbox.
type agent struct {
	runtime *openclaw.Harness
	driver  *local.Driver
	changed chan struct{}
}

func newAgent(t *testing.T) *agent {
	t.Helper()
	if testing.Short() {
		t.Skip("starts OpenClaw")
	}
	cacheDir, err := toolchain.DefaultDir()
	require.NoError(t, err)

	a := &agent{runtime: openclawtest.Installed(t), changed: make(chan struct{}, 1)}
	a.driver, err = local.New(local.Options{
		DataDir:        t.TempDir(),
		RequireSandbox: true,
		Bubblewrap:     (&toolchain.Cache{Dir: cacheDir}).Bubblewrap,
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
	require.NoError(t, a.driver.Prepare(t.Context(), func(string) {}))
	return a
}

// deploy replaces what the Agent runs, and returns once that is ready.
func (a *agent) deploy(t *testing.T, spec harness.Spec) {
	t.Helper()
	at, err := a.driver.Place(t.Context(), agentID)
	require.NoError(t, err)
	require.NoError(t, a.driver.SeedWorkspace(t.Context(), agentID, map[string]string{"IDENTITY.md": identity}))
	process, err := a.runtime.Launch(spec, at)
	require.NoError(t, err)
	require.NoError(t, a.driver.Start(t.Context(), agentID, process))

	for seen := a.driver.Observe(agentID); seen.Phase != compute.Ready; seen = a.driver.Observe(agentID) {
		require.Empty(t, seen.LastExit)
		<-a.changed
	}
}

func (a *agent) endpoint() harness.Endpoint {
	return harness.Endpoint{
		Dial:  func(ctx context.Context) (net.Conn, error) { return a.driver.Dial(ctx, agentID) },
		Token: gatewayToken,
	}
}

func (a *agent) say(ctx context.Context, session, message string) (transcript, error) {
	var seen transcript
	err := a.runtime.Converse(ctx, a.endpoint(), harness.Turn{Session: session, Message: message}, seen.record)
	return seen, err
}

// transcript is what one turn emitted.
type transcript struct {
	replies []string
	tools   []harness.ToolCall
}

func (s *transcript) record(event harness.Event) {
	if event.Tool != nil {
		s.tools = append(s.tools, *event.Tool)
	} else {
		s.replies = append(s.replies, event.Reply)
	}
}

func (s *transcript) reply() string {
	if len(s.replies) == 0 {
		return ""
	}
	return s.replies[len(s.replies)-1]
}
