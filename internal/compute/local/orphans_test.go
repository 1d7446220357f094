package local_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute/local"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
)

const doomedBerthRole = "doomed-berth"

// runIfDoomedBerth makes this process supervise one Agent until it is killed.
func runIfDoomedBerth() {
	if len(os.Args) != 6 || os.Args[1] != doomedBerthRole {
		return
	}
	options := local.Options{DataDir: os.Args[2], Isolation: local.Isolation(os.Args[3]), Bubblewrap: programAt(os.Args[4])}
	fmt.Fprintln(os.Stderr, superviseUntilKilled(options, os.Args[5]))
	os.Exit(1)
}

func superviseUntilKilled(options local.Options, agentID string) error {
	ctx := context.Background()
	driver, err := local.New(options)
	if err != nil {
		return err
	}
	at, err := driver.Place(ctx, agentID)
	if err != nil {
		return err
	}
	standIn := harnesstest.New(nil)
	standIn.Behave(harnesstest.Behavior{StubbornChild: true})
	process, err := standIn.Launch(harness.Spec{}, at)
	if err != nil {
		return err
	}
	if err := driver.Start(ctx, agentID, process); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(errors.New("the test has gone"), err)
}

// afterKilledBerth returns a new Driver on the data directory of a Berth that
// was killed while its Agent ran.
func afterKilledBerth(t *testing.T, isolation local.Isolation) *fixture {
	t.Helper()
	f := newFixture(t, local.Options{Isolation: isolation})
	self, err := os.Executable()
	require.NoError(t, err)
	berth := exec.CommandContext(t.Context(), self, doomedBerthRole, f.dataDir, string(isolation), bubblewrap, f.id)
	berth.Stderr = os.Stderr
	_, err = berth.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, berth.Start())
	t.Cleanup(func() { assert.NoError(t, f.Stop(context.WithoutCancel(t.Context()), f.id)) })
	f.awaitLine(harnesstest.StartedLine)
	require.True(t, f.hasStubbornChild())

	require.NoError(t, berth.Process.Kill())
	require.EqualError(t, berth.Wait(), "signal: killed")
	return f
}

func TestASandboxEndsWithAKilledBerth(t *testing.T) {
	f := afterKilledBerth(t, local.IsolationAuto)

	require.Eventually(t, func() bool { return len(f.processes()) == 0 }, patience, tick)
}

func TestInspectAndStopFindWhatAKilledBerthLeft(t *testing.T) {
	f := afterKilledBerth(t, local.IsolationNone)
	require.Eventually(t, func() bool { return len(f.processes()) == 1 }, patience, tick)
	orphan := f.processes()[0]
	require.True(t, orphan.IsStubbornChild())

	footprint, err := f.Inspect(t.Context(), f.id)
	require.NoError(t, err)
	assert.Contains(t, strings.Join(footprint.Remains, "\n"), fmt.Sprintf("process %d ", orphan.PID))

	require.NoError(t, f.Stop(t.Context(), f.id))
	assert.Empty(t, f.processes())
}

func TestAnAgentRunsExactlyOnceAfterAKilledBerth(t *testing.T) {
	for _, isolation := range []local.Isolation{local.IsolationAuto, local.IsolationNone} {
		t.Run("isolation "+string(isolation), func(t *testing.T) {
			f := afterKilledBerth(t, isolation)

			f.startReady(harnesstest.Behavior{})

			assert.Len(t, harnesstest.Runtimes(t, f.id), 1)
			assert.False(t, f.hasStubbornChild())
		})
	}
}
