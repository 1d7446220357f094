package local_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/compute/proctree"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
)

func TestAnAgentStartsAnswersAndStopsCleanly(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		f.startReady(harnesstest.Behavior{})
		reply, err := f.say("hello")
		require.NoError(t, err)
		assert.Equal(t, harnesstest.ReplyTo("hello"), reply)

		require.NoError(t, f.Stop(t.Context(), f.id))

		assert.Empty(t, f.processes())
		assert.Equal(t, []string{harnesstest.StartedLine, harnesstest.StoppingLine}, f.log())
		f.awaitChanges(compute.Observation{Phase: compute.Starting}, compute.Observation{Phase: compute.Ready}, compute.Observation{})
		_, err = f.Dial(t.Context(), f.id)
		assert.True(t, fault.Is(err, fault.DependencyUnavailable))
		assert.NoError(t, f.Stop(t.Context(), f.id))
	})
}

func TestStartReplacesTheRunningProcess(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		f.startReady(harnesstest.Behavior{})
		first := harnesstest.Runtimes(t, f.id)

		f.startReady(harnesstest.Behavior{})

		second := harnesstest.Runtimes(t, f.id)
		require.Len(t, second, 1)
		assert.NotEqual(t, first[0].PID, second[0].PID)
	})
}

func TestARefusedProcessLeavesTheRunningOneAlone(t *testing.T) {
	f := newFixture(t, local.Options{})
	f.startReady(harnesstest.Behavior{})
	running := f.processes()

	for name, spoil := range map[string]func(*compute.Process){
		"no command":             func(p *compute.Process) { p.Command = nil },
		"no ready path":          func(p *compute.Process) { p.ReadyPath = "" },
		"a NUL in a value":       func(p *compute.Process) { p.Env["A"] = "x\x00--unshare-net" },
		"an equals sign in name": func(p *compute.Process) { p.Env["A=B"] = "x" },
		"a spoilt companion":     func(p *compute.Process) { p.Companion = &compute.Process{} },
		"a chain of companions":  func(p *compute.Process) { p.Companion = p },
		"one file name for two": func(p *compute.Process) {
			p.Files = map[string][]byte{"a": nil}
			p.Companion = new(*p)
		},
		"a file outside settings": func(p *compute.Process) { p.Files = map[string][]byte{"../owner.json": nil} },
	} {
		process := shell("true")
		spoil(&process)
		require.Error(t, f.Start(t.Context(), f.id, process), name)
	}
	assert.Equal(t, running, f.processes())
}

func TestAMissingProgramIsNamed(t *testing.T) {
	f := newFixture(t, local.Options{Isolation: local.IsolationNone})
	f.place()

	err := f.Start(t.Context(), f.id, compute.Process{Command: []string{"/no/such/runtime"}, ReadyPath: "/"})

	assert.Contains(t, fault.From(err).Message, "/no/such/runtime")
	assert.Equal(t, compute.Absent, f.Observe(f.id).Phase)
}

func TestACrashedRuntimeIsRestartedWithoutItsOldChildren(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		f.startReady(harnesstest.Behavior{StubbornChild: true})
		before := f.processes()

		_, err := f.say(harnesstest.Crash)
		require.Error(t, err)

		const exit = "exited with status 70"
		f.awaitChanges(
			compute.Observation{Phase: compute.Starting},
			compute.Observation{Phase: compute.Ready},
			compute.Observation{Phase: compute.Unhealthy, LastExit: exit},
			compute.Observation{Phase: compute.Ready, LastExit: exit},
		)
		for _, old := range before {
			assert.NotContains(t, f.processes(), old)
		}
	})
}

func TestACrashLoopEndsWithItsLogComplete(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{CrashLimit: 3}, func(t *testing.T, f *fixture) {
		f.start(harnesstest.Behavior{ExitAtStart: "bad config"})
		f.await(compute.CrashLoop)

		assert.Equal(t, "exited with status 78", f.Observe(f.id).LastExit)
		assert.Equal(t, []string{"bad config", "bad config", "bad config"}, f.log())
		assert.Empty(t, f.processes())

		f.startReady(harnesstest.Behavior{})
		assert.Empty(t, f.Observe(f.id).LastExit)
	})
}

func TestCrashesFarApartAreNoCrashLoop(t *testing.T) {
	f := newFixture(t, local.Options{CrashLimit: 2, StableAfter: time.Nanosecond})
	f.startReady(harnesstest.Behavior{})
	want := []compute.Observation{{Phase: compute.Starting}, {Phase: compute.Ready}}

	for range 3 {
		_, err := f.say(harnesstest.Crash)
		require.Error(t, err)
		const exit = "exited with status 70"
		want = append(want, compute.Observation{Phase: compute.Unhealthy, LastExit: exit}, compute.Observation{Phase: compute.Ready, LastExit: exit})
		f.awaitChanges(want...)
	}
}

func TestAnExitBySignalIsNamed(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{CrashLimit: 1}, func(t *testing.T, f *fixture) {
		f.runOnce(shell("kill -9 $$"))
		assert.Equal(t, "was ended by SIGKILL", f.Observe(f.id).LastExit)
	})
}

func TestStopInterruptsTheBackOff(t *testing.T) {
	f := newFixture(t, local.Options{RestartDelay: time.Hour})
	f.start(harnesstest.Behavior{ExitAtStart: "bad config"})
	f.await(compute.Unhealthy)

	require.NoError(t, f.Stop(t.Context(), f.id))

	assert.Equal(t, compute.Observation{}, f.Observe(f.id))
}

func TestHealthToleratesTwoMissedProbes(t *testing.T) {
	f := newFixture(t, local.Options{ProbeInterval: time.Millisecond})
	// The test answers the probes in the runtime's place, one at a time.
	probes := make(chan chan int)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(f.place().Port))
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		status := make(chan int)
		select {
		case probes <- status:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(<-status)
		case <-t.Context().Done():
		}
	})}
	go server.Serve(listener) //nolint:errcheck // It always ends in an error.
	t.Cleanup(func() { server.Close() })
	require.NoError(t, f.Start(t.Context(), f.id, shell("exec sleep 600")))

	probe := <-probes
	for i, step := range []struct {
		status int
		then   compute.Phase
	}{
		{503, compute.Starting},
		{302, compute.Starting},
		{200, compute.Ready},
		{503, compute.Ready},
		{503, compute.Ready},
		{200, compute.Ready},
		{503, compute.Ready},
		{503, compute.Ready},
		{503, compute.Unhealthy},
		{200, compute.Ready},
	} {
		probe <- step.status
		probe = <-probes // The next probe shows that this answer was taken in.
		assert.Equal(t, step.then, f.Observe(f.id).Phase, "after probe %d", i)
	}
	probe <- http.StatusOK
}

func TestStopEndsTheWholeTreeAndNothingElse(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{StopGrace: 20 * time.Millisecond}, func(t *testing.T, f *fixture) {
		neighbour := f.neighbour()
		neighbour.startReady(harnesstest.Behavior{StubbornChild: true})
		neighbours := neighbour.processes()
		f.startReady(harnesstest.Behavior{StubbornChild: true, IgnoreSIGTERM: true})
		require.True(t, f.hasStubbornChild())
		visitor := startBystander(t, f.dir("workspace"))

		require.NoError(t, f.Stop(t.Context(), f.id))

		assert.Empty(t, f.processes())
		assert.Equal(t, neighbours, neighbour.processes())
		assert.Contains(t, readFile(t, "/proc/"+visitor+"/cmdline"), "sleep")
	})
}

func TestStopEndsAChildThatClearedItsEnvironment(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		// The subshell exits, so only the process group ties the child to the Agent.
		const script = `(env -i MARK="$1" sh -c 'echo orphaned; exec sleep 600' &); exec sleep 600`
		f.place()
		require.NoError(t, f.Start(t.Context(), f.id, shell(script, f.id)))
		f.awaitLine("orphaned")

		require.NoError(t, f.Stop(t.Context(), f.id))

		left, err := proctree.New("MARK=" + f.id).List()
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

func TestCloseEndsEveryAgentAndStartsNoMore(t *testing.T) {
	f := newFixture(t, local.Options{})
	neighbour := f.neighbour()
	f.startReady(harnesstest.Behavior{StubbornChild: true})
	neighbour.start(harnesstest.Behavior{NeverReady: true})

	require.NoError(t, f.Close(t.Context()))

	assert.Empty(t, f.processes())
	assert.Empty(t, neighbour.processes())
	assert.Error(t, f.Start(t.Context(), f.id, shell("true")))
}

func TestAnEndedContextCutsTheGracePeriodShort(t *testing.T) {
	f := newFixture(t, local.Options{StopGrace: time.Hour})
	f.startReady(harnesstest.Behavior{IgnoreSIGTERM: true})
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- f.Stop(ctx, f.id) }()
	f.awaitLine(harnesstest.StoppingLine)

	cancel()

	require.ErrorIs(t, <-stopped, context.Canceled)
	f.await(compute.Absent)
	assert.Empty(t, f.processes())
}

func TestAnAgentOutlivesTheThreadThatStartedIt(t *testing.T) {
	withAndWithoutSandbox(t, local.Options{}, func(t *testing.T, f *fixture) {
		process, err := f.harness.Launch(harness.Spec{Token: token}, f.place())
		require.NoError(t, err)
		started := make(chan error)
		go func() {
			runtime.LockOSThread() // Never unlocked, so the thread ends with the goroutine.
			started <- f.Start(t.Context(), f.id, process)
		}()
		require.NoError(t, <-started)

		f.awaitChanges(compute.Observation{Phase: compute.Starting}, compute.Observation{Phase: compute.Ready})
	})
}

func TestSecretsAreMaskedBeforeTheyReachTheDisk(t *testing.T) {
	f := newFixture(t, local.Options{})
	f.startReady(harnesstest.Behavior{})

	_, err := f.say(harnesstest.PrintKey)
	require.NoError(t, err)

	f.awaitLine("model key: [redacted]")
	segments, err := os.ReadDir(f.dir("logs"))
	require.NoError(t, err)
	require.Len(t, segments, 1)
	assert.NotContains(t, readFile(t, f.dir("logs", segments[0].Name())), modelKey)
	for _, p := range f.processes() {
		assert.NotContains(t, strings.Join(p.Args, " "), modelKey)
	}
}

// startBystander returns the pid of a process that belongs to no Agent.
func startBystander(t *testing.T, dir string, env ...string) string {
	t.Helper()
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	bystander.Dir, bystander.Env = dir, append([]string{}, env...)
	require.NoError(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })
	return strconv.Itoa(bystander.Process.Pid)
}
