package local_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
	"berth/internal/naming"
	"berth/internal/toolchain"
)

const (
	// patience only bounds a test that has already failed.
	patience = time.Minute
	tick     = 5 * time.Millisecond

	token    = "token-for-tests"
	modelKey = "sk-demo-41"
)

// bubblewrap is found before any test changes HOME.
var bubblewrap string

func TestMain(m *testing.M) {
	harnesstest.RunIfStandIn()
	runIfDoomedBerth()
	var err error
	if bubblewrap, err = findBubblewrap(); err != nil {
		fmt.Fprintln(os.Stderr, "these tests need bubblewrap:", err)
		os.Exit(1)
	}
	m.Run()
}

func findBubblewrap() (string, error) {
	dir, err := toolchain.DefaultDir()
	if err != nil {
		return "", err
	}
	return (&toolchain.Cache{Dir: dir}).Bubblewrap(context.Background(), nil)
}

func programAt(path string) func(context.Context, func(string)) (string, error) {
	return func(context.Context, func(string)) (string, error) { return path, nil }
}

// fixture is a Driver with one Agent.
type fixture struct {
	*local.Driver
	t       *testing.T
	dataDir string
	id      string
	harness *harnesstest.Harness

	mu      sync.Mutex
	changes []compute.Observation
}

func newFixture(t *testing.T, options local.Options) *fixture {
	t.Helper()
	if testing.Short() {
		t.Skip("starts processes in the sandbox")
	}
	f := &fixture{t: t, id: naming.NewID("agt"), harness: harnesstest.New(nil)}
	if options.DataDir == "" {
		options.DataDir = tempDir(t)
	}
	if options.Bubblewrap == nil {
		options.Bubblewrap, options.RequireSandbox = programAt(bubblewrap), true
	}
	if options.RestartDelay == 0 {
		options.RestartDelay = time.Millisecond
	}
	options.OnChange = func(agentID string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.changes = append(f.changes, f.Observe(agentID))
	}
	var err error
	f.dataDir = options.DataDir
	f.Driver, err = local.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close(context.WithoutCancel(t.Context()))) })
	return f
}

// neighbour returns a second Agent of the same Driver.
func (f *fixture) neighbour() *fixture {
	return &fixture{Driver: f.Driver, t: f.t, dataDir: f.dataDir, id: naming.NewID("agt"), harness: harnesstest.New(nil)}
}

// withAndWithoutSandbox runs a test of behaviour that must not depend on it.
func withAndWithoutSandbox(t *testing.T, options local.Options, test func(*testing.T, *fixture)) {
	t.Helper()
	for _, options.Isolation = range []local.Isolation{local.IsolationAuto, local.IsolationNone} {
		t.Run("isolation "+string(options.Isolation), func(t *testing.T) { test(t, newFixture(t, options)) })
	}
}

func (f *fixture) dir(parts ...string) string {
	return filepath.Join(append([]string{f.dataDir, "agents", f.id}, parts...)...)
}

func (f *fixture) place() compute.Placement {
	f.t.Helper()
	at, err := f.Place(f.t.Context(), f.id)
	require.NoError(f.t, err)
	return at
}

func (f *fixture) start(behavior harnesstest.Behavior) {
	f.t.Helper()
	f.harness.Behave(behavior)
	process, err := f.harness.Launch(harness.Spec{Token: token, ModelKey: modelKey}, f.place())
	require.NoError(f.t, err)
	require.NoError(f.t, f.Start(f.t.Context(), f.id, process))
}

func (f *fixture) startReady(behavior harnesstest.Behavior) {
	f.t.Helper()
	f.start(behavior)
	f.await(compute.Ready)
}

// shell is a process that runs script with args as $1 and so on.
func shell(script string, args ...string) compute.Process {
	return compute.Process{
		Command:   append([]string{"/bin/sh", "-c", script, "sh"}, args...),
		Env:       map[string]string{"PATH": "/usr/bin:/bin"},
		ReadyPath: "/",
	}
}

// runOnce returns what process printed. The Driver's CrashLimit must be 1.
func (f *fixture) runOnce(process compute.Process) []string {
	f.t.Helper()
	f.place()
	before, err := f.Logs(f.t.Context(), f.id, "")
	require.NoError(f.t, err)
	require.NoError(f.t, f.Start(f.t.Context(), f.id, process))
	f.await(compute.CrashLoop)
	after, err := f.Logs(f.t.Context(), f.id, before.Cursor)
	require.NoError(f.t, err)
	return after.Lines
}

func (f *fixture) await(phase compute.Phase) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) {
		assert.Equal(t, phase, f.Observe(f.id).Phase, "log: %q", f.log())
	}, patience, tick)
}

func (f *fixture) awaitLine(line string) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) { assert.Contains(t, f.log(), line) }, patience, tick)
}

// awaitChanges waits until OnChange has announced exactly these observations.
func (f *fixture) awaitChanges(want ...compute.Observation) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(t *assert.CollectT) {
		f.mu.Lock()
		defer f.mu.Unlock()
		assert.Equal(t, want, f.changes)
	}, patience, tick)
}

func (f *fixture) log() []string {
	page, err := f.Logs(f.t.Context(), f.id, "")
	if err != nil {
		return []string{err.Error()}
	}
	return page.Lines
}

func (f *fixture) say(message string) (reply string, err error) {
	to := harness.Endpoint{Token: token, Dial: func(ctx context.Context) (net.Conn, error) { return f.Dial(ctx, f.id) }}
	err = f.harness.Converse(f.t.Context(), to, harness.Turn{Message: message}, func(e harness.Event) { reply = e.Reply })
	return reply, err
}

func (f *fixture) processes() []harnesstest.Process { return harnesstest.Processes(f.t, f.id) }

func (f *fixture) hasStubbornChild() bool {
	return slices.ContainsFunc(f.processes(), harnesstest.Process.IsStubbornChild)
}

func (f *fixture) trashed() []string {
	f.t.Helper()
	paths, err := filepath.Glob(filepath.Join(f.dataDir, "trash", "*"))
	require.NoError(f.t, err)
	return paths
}

// tempDir returns a directory by the name that the Driver will use for it.
func tempDir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
