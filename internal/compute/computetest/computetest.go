// Package computetest is the conformance suite that every Compute Driver passes.
// It sees an Agent only through the driver, as the rest of Berth does.
package computetest

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
	"berth/internal/naming"
)

const (
	// patience only bounds a test that has already failed.
	patience = 4 * time.Minute
	tick     = 20 * time.Millisecond

	token    = "token-for-tests"
	modelKey = "sk-demo-41"
)

// Subject is a driver under test, which must be able to run [harnesstest]'s stand-in.
type Subject struct {
	compute.Driver
	// Occupy puts something foreign where an Agent's storage would go. It returns a
	// check that nothing has touched it.
	Occupy func(t *testing.T, agentID string) (assertUntouched func())
}

// Run runs the suite. Each test has an Agent of its own, and they run in parallel.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	for _, tests := range []map[string]func(*testing.T, *trial){processTests, fileTests, commandTests, trashTests} {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, newTrial(t, subject))
			})
		}
	}
}

// trial is a driver with one Agent.
type trial struct {
	Subject
	t       *testing.T
	ctx     context.Context
	id      string
	runtime *harnesstest.Harness
}

func newTrial(t *testing.T, subject Subject) *trial {
	t.Helper()
	a := &trial{subject, t, t.Context(), naming.NewID("agt"), harnesstest.New(nil)}
	t.Cleanup(func() { assert.NoError(t, a.Stop(context.WithoutCancel(a.ctx), a.id)) })
	return a
}

func (a *trial) place() compute.Placement {
	a.t.Helper()
	at, err := a.Place(a.ctx, a.id)
	require.NoError(a.t, err)
	return at
}

// seed places the Agent, with "calm" in SOUL.md.
func (a *trial) seed() {
	a.t.Helper()
	a.place()
	require.NoError(a.t, a.SeedWorkspace(a.ctx, a.id, map[string]string{"SOUL.md": "calm"}))
}

func (a *trial) process(behavior harnesstest.Behavior, at compute.Placement) compute.Process {
	a.t.Helper()
	a.runtime.Behave(behavior)
	process, err := a.runtime.Launch(harness.Spec{Token: token, ModelKey: modelKey}, at)
	require.NoError(a.t, err)
	return process
}

func (a *trial) start(behavior harnesstest.Behavior) {
	a.t.Helper()
	require.NoError(a.t, a.Start(a.ctx, a.id, a.process(behavior, a.place())))
}

// run seeds the Agent and waits until it is ready.
func (a *trial) run() {
	a.t.Helper()
	a.seed()
	a.start(harnesstest.Behavior{})
	a.await(compute.Ready)
}

func (a *trial) eventually(check func(*assert.CollectT)) {
	a.t.Helper()
	require.EventuallyWithT(a.t, check, patience, tick)
}

func (a *trial) await(phase compute.Phase) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		seen := a.Observe(a.id)
		assert.Equal(t, phase, seen.Phase, "%+v", seen)
	})
}

// awaitLine returns the page that follows cursor, once it has line.
func (a *trial) awaitLine(cursor, line string) (page compute.LogPage) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		var err error
		page, err = a.Logs(a.ctx, a.id, cursor)
		require.NoError(t, err)
		assert.Contains(t, page.Lines, line)
	})
	return page
}

func (a *trial) say(message string) (reply string, err error) {
	to := harness.Endpoint{Token: token, Dial: func(ctx context.Context) (net.Conn, error) { return a.Dial(ctx, a.id) }}
	err = a.runtime.Converse(a.ctx, to, harness.Turn{Message: message}, func(e harness.Event) { reply = e.Reply })
	return reply, err
}

func (a *trial) reply(message string) string {
	a.t.Helper()
	reply, err := a.say(message)
	require.NoError(a.t, err)
	return reply
}

// shell returns what a script printed, which must succeed.
func (a *trial) shell(script string) string {
	a.t.Helper()
	var printed strings.Builder
	status, err := a.Exec(a.ctx, a.id, compute.Command{Args: []string{"sh", "-ec", script}, Stdout: &printed})
	require.NoError(a.t, err)
	require.Zero(a.t, status, script)
	return strings.TrimSpace(printed.String())
}

func (a *trial) read(name string) string {
	a.t.Helper()
	content, err := a.ReadFile(a.ctx, a.id, name, 4<<20)
	require.NoError(a.t, err)
	return string(content)
}

func (a *trial) remains() (inPlace, inTrash []string) {
	a.t.Helper()
	placed, err := a.Inspect(a.ctx, a.id)
	require.NoError(a.t, err)
	trashed, err := a.InspectTrash(a.ctx, a.id)
	require.NoError(a.t, err)
	return placed.Remains, trashed.Remains
}
