package local_test

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
)

// pair returns a healthy stand-in whose companion has the model key.
func (f *fixture) pair(behavior harnesstest.Behavior) (compute.Process, compute.Placement) {
	f.t.Helper()
	at := f.place()
	process, err := f.harness.Launch(harness.Spec{Token: token}, at)
	require.NoError(f.t, err)

	beside := at
	beside.Port, beside.Settings = at.CompanionPort, filepath.Join(at.Settings, "companion")
	f.harness.BehaveOnce(behavior)
	companion, err := f.harness.Launch(harness.Spec{Token: token, ModelKey: modelKey}, beside)
	require.NoError(f.t, err)
	files := map[string][]byte{}
	for name, content := range companion.Files {
		files[filepath.Join("companion", name)] = content
	}
	companion.Files, process.Companion = files, &companion
	return process, at
}

func (f *fixture) startPair(behavior harnesstest.Behavior) compute.Placement {
	f.t.Helper()
	process, at := f.pair(behavior)
	require.NoError(f.t, f.Start(f.t.Context(), f.id, process))
	return at
}

func endpointAt(port int) harness.Endpoint {
	return harness.Endpoint{Token: token, Dial: func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	}}
}

func TestACompanionRunsAndStopsWithItsPrincipal(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		at := f.startPair(harnesstest.Behavior{})
		f.await(compute.Ready)
		assert.Equal(t, at, f.place(), "a working pair keeps its ports")
		footprint, err := f.Inspect(t.Context(), f.id)
		require.NoError(t, err)
		assert.Subset(t, footprint.Remains, []string{fmt.Sprint("port ", at.Port), fmt.Sprint("port ", at.CompanionPort)})
		printKey := harness.Turn{Message: harnesstest.PrintKey}
		require.NoError(t, f.harness.Converse(t.Context(), endpointAt(at.CompanionPort), printKey, func(harness.Event) {}))

		require.NoError(t, f.Stop(t.Context(), f.id))

		assert.Empty(t, f.processes())
		assert.ElementsMatch(t, []string{
			harnesstest.StartedLine, harnesstest.StartedLine, "model key: [redacted]", harnesstest.StoppingLine, harnesstest.StoppingLine,
		}, f.log())
	})
}

func TestAPairIsNotReadyWithoutItsCompanion(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})
	process, _ := f.pair(harnesstest.Behavior{})
	// The companion outlasts the principal's first answer, and never listens.
	waiting := shell("until [ -e answered ]; do sleep 0.01; done; exit 3")
	process.Companion = &waiting
	require.NoError(t, f.Start(t.Context(), f.id, process))
	require.Eventually(t, func() bool { _, err := f.say("hello"); return err == nil }, patience, tick)

	writeFile(t, f.dir("workspace", "answered"), "")

	f.awaitChanges(
		compute.Observation{Phase: compute.Starting},
		compute.Observation{Phase: compute.CrashLoop, LastExit: "lost its companion process, which exited with status 3"},
	)
	assert.Empty(t, f.processes())
}

func TestTheEndOfEitherProcessRestartsBoth(t *testing.T) {
	f := newFixture(t, local.Options{})
	f.startPair(harnesstest.Behavior{})
	f.await(compute.Ready)

	for victim := range 2 {
		before := harnesstest.Runtimes(t, f.id)
		require.Len(t, before, 2)
		slices.SortFunc(before, func(a, b harnesstest.Process) int { return slices.Compare(a.Args, b.Args) })

		require.NoError(t, syscall.Kill(before[victim].PID, syscall.SIGKILL))

		require.EventuallyWithT(t, func(c *assert.CollectT) {
			after := harnesstest.Runtimes(t, f.id)
			assert.Len(c, after, 2)
			assert.NotContains(c, after, before[0])
			assert.NotContains(c, after, before[1])
			assert.Equal(c, compute.Ready, f.Observe(f.id).Phase)
		}, patience, tick)
	}
}

func TestACompanionThatCannotStartLeavesNothingRunning(t *testing.T) {
	f := newFixture(t, local.Options{Isolation: local.IsolationNone})
	process, _ := f.pair(harnesstest.Behavior{})
	process.Companion.Command[0] = "/no/such/runtime"

	require.ErrorContains(t, f.Start(t.Context(), f.id, process), "/no/such/runtime")

	assert.Empty(t, f.processes())
}

func TestASandboxedPrincipalHasNoSightOfItsCompanionsEnvironment(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 1})
	process := shell(`until [ -e started ]; do sleep 0.01; done; cat /proc/[0-9]*/environ | tr '\0' '\n' | grep ^OWNER= | sort -u`)
	companion := shell("touch started; exec sleep 600")
	process.Env["OWNER"], companion.Env["OWNER"], process.Companion = "principal", "companion", &companion

	assert.Equal(t, []string{"OWNER=principal"}, f.runOnce(process))
}
