package codex_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/harness/codex/codextest"
	"berth/internal/provider"
	"berth/internal/toolchain"
	"berth/internal/workspace"
)

const (
	agentID  = "agt_5e1c7b90-2d4a-4c8f-b6e3-7a9d0f3c2e18"
	token    = "token-for-the-app-server"
	modelKey = "sk-demo-7731"
	// modelID has what a command line or TOML could trip over.
	modelID = `acme/owl "3":8b\é`
)

func specFor(baseURL string) harness.Spec {
	return harness.Spec{
		Model:    provider.Target{Kind: provider.Compatible, Name: "acme", Model: modelID, BaseURL: baseURL, API: provider.Responses},
		ModelKey: modelKey,
		Token:    token,
	}
}

// agent is a real app-server in the local driver's sandbox.
type agent struct {
	driver  *local.Driver
	changed chan struct{}
	at      compute.Placement
}

func newAgent(t *testing.T) *agent {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Codex")
	}
	cacheDir, err := toolchain.DefaultDir()
	require.NoError(t, err)

	a := &agent{changed: make(chan struct{}, 1)}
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
		if t.Failed() {
			t.Log(a.log())
		}
		require.NoError(t, a.driver.Close(context.WithoutCancel(t.Context())))
	})
	require.NoError(t, a.driver.Prepare(t.Context(), func(string) {}))
	return a
}

// deploy replaces what the Agent runs, and returns once that is ready.
func (a *agent) deploy(t *testing.T, spec harness.Spec) {
	t.Helper()
	var err error
	a.at, err = a.driver.Place(t.Context(), agentID)
	require.NoError(t, err)
	require.NoError(t, a.driver.SeedWorkspace(t.Context(), agentID, workspace.Defaults()))
	process, err := codextest.Installed(t).Launch(spec, a.at)
	require.NoError(t, err)
	// A setting that Codex does not know would otherwise pass unnoticed.
	process.Command = append(process.Command, "--strict-config")
	require.NoError(t, a.driver.Start(t.Context(), agentID, process))

	for seen := a.driver.Observe(agentID); seen.Phase != compute.Ready; seen = a.driver.Observe(agentID) {
		require.Empty(t, seen.LastExit)
		<-a.changed
	}
}

func (a *agent) log() string {
	page, err := a.driver.Logs(context.Background(), agentID, "")
	if err != nil {
		return err.Error()
	}
	return strings.Join(page.Lines, "\n")
}

func (a *agent) endpoint() harness.Endpoint {
	return harness.Endpoint{
		Dial:  func(ctx context.Context) (net.Conn, error) { return a.driver.Dial(ctx, agentID) },
		Token: token,
	}
}

// say uses a new Harness each time, as if Berth had restarted.
func (a *agent) say(ctx context.Context, session, message string) (transcript, error) {
	var seen transcript
	err := codex.New(nil).Converse(ctx, a.endpoint(), harness.Turn{Session: session, Message: message}, seen.record)
	return seen, err
}

func (a *agent) mustSay(t *testing.T, session, message string) transcript {
	t.Helper()
	seen, err := a.say(t.Context(), session, message)
	require.NoError(t, err)
	return seen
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

func (s transcript) reply() string {
	if len(s.replies) == 0 {
		return ""
	}
	return s.replies[len(s.replies)-1]
}

func assertUnavailable(t *testing.T, err error, words string) {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, fault.DependencyUnavailable, fault.From(err).Code)
	assert.Contains(t, fault.From(err).Message, words)
}
