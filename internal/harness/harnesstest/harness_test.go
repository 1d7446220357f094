package harnesstest_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
	"berth/internal/naming"
)

func TestMain(m *testing.M) {
	harnesstest.RunIfStandIn()
	m.Run()
}

func TestSwitchesFailUntilTheyAreMended(t *testing.T) {
	broken := errors.New("broken")
	h := harnesstest.New(func(context.Context, json.RawMessage) error { return broken })
	require.ErrorIs(t, h.Admit(t.Context(), nil), broken)

	h.SetInstalled(false)
	h.FailInstall(broken)
	require.ErrorIs(t, h.Install(t.Context(), nil), broken)
	assert.False(t, h.Installed())
	h.FailInstall(nil)
	require.NoError(t, h.Install(t.Context(), nil))
	assert.True(t, h.Installed())

	h.FailLaunch(broken)
	_, err := h.Launch(harness.Spec{}, compute.Placement{})
	require.ErrorIs(t, err, broken)
	assert.Empty(t, h.Launches())
}

func TestBehaveOnceAffectsOneLaunch(t *testing.T) {
	h := harnesstest.New(nil)
	launch := func() compute.Process {
		process, err := h.Launch(harness.Spec{}, compute.Placement{})
		require.NoError(t, err)
		return process
	}
	healthy := launch()

	h.BehaveOnce(harnesstest.Behavior{NeverReady: true})

	assert.NotEqual(t, healthy.Files, launch().Files)
	assert.Equal(t, healthy.Files, launch().Files)
}

func TestConversations(t *testing.T) {
	h, id := harnesstest.New(nil), naming.NewID("agt")
	driver := startAgent(t, h, id, harness.Spec{Token: "token-1", ModelKey: "sk-demo-41", Env: map[string]string{"BOUND": "value"}})
	to := harness.Endpoint{Token: "token-1", Dial: func(ctx context.Context) (net.Conn, error) { return driver.Dial(ctx, id) }}
	converse := func(to harness.Endpoint, message string) (events []harness.Event, err error) {
		err = h.Converse(t.Context(), to, harness.Turn{Message: message}, func(e harness.Event) { events = append(events, e) })
		return events, err
	}

	t.Run("replies stream", func(t *testing.T) {
		for message, reply := range map[string]string{
			"hello":                         "You said: hello",
			harnesstest.SayKey:              "model key: sk-demo-41",
			harnesstest.ShowFile("SOUL.md"): "Be kind",
			harnesstest.ShowEnv("BOUND"):    "BOUND=value",
		} {
			events, err := converse(to, message)
			require.NoError(t, err)
			require.Len(t, events, 3)
			assert.Equal(t, reply, events[2].Reply)
		}
	})
	t.Run("a tool call runs and finishes", func(t *testing.T) {
		events, err := converse(to, harnesstest.CallTool)
		require.NoError(t, err)
		assert.Equal(t, harness.ToolRunning, events[0].Tool.State)
		assert.Equal(t, harness.ToolDone, events[1].Tool.State)
	})
	t.Run("a failed turn is a fault", func(t *testing.T) {
		_, err := converse(to, harnesstest.Fail)
		assert.Equal(t, harnesstest.FailureMessage, fault.From(err).Message)
	})
	t.Run("a wrong token is refused", func(t *testing.T) {
		_, err := converse(harness.Endpoint{Token: "other", Dial: to.Dial}, "hello")
		assert.ErrorContains(t, err, "token")
	})
	t.Run("a hanging turn ends in the runtime too", func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		err := h.Converse(ctx, to, harness.Turn{Message: harnesstest.Hang}, func(harness.Event) { stop() })
		require.ErrorIs(t, err, context.Canceled)
		require.Eventually(t, func() bool {
			page, err := driver.Logs(t.Context(), id, "")
			return err == nil && slices.Contains(page.Lines, harnesstest.HangStoppedLine)
		}, time.Minute, 5*time.Millisecond)
	})
}

func startAgent(t *testing.T, h *harnesstest.Harness, id string, spec harness.Spec) *local.Driver {
	t.Helper()
	driver, err := local.New(local.Options{DataDir: t.TempDir(), Isolation: local.IsolationNone})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, driver.Close(context.WithoutCancel(t.Context()))) })
	at, err := driver.Place(t.Context(), id)
	require.NoError(t, err)
	require.NoError(t, driver.SeedWorkspace(t.Context(), id, map[string]string{"SOUL.md": "Be kind"}))
	process, err := h.Launch(spec, at)
	require.NoError(t, err)
	require.NoError(t, driver.Start(t.Context(), id, process))
	require.Eventually(t, func() bool { return driver.Observe(id).Phase == compute.Ready }, time.Minute, 5*time.Millisecond)
	return driver
}
