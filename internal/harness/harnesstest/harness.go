// Package harnesstest puts a small real process in the place of an Agent's
// runtime, so that tests of deploying, supervising and deleting can drive the
// real Compute Driver without waiting for OpenClaw.
//
// The process is the test binary itself. A package that uses it needs:
//
//	func TestMain(m *testing.M) {
//		harnesstest.RunIfStandIn()
//		m.Run()
//	}
package harnesstest

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"berth/internal/compute"
	"berth/internal/harness"
)

// Behavior is how a launched stand-in misbehaves, on every restart too. The
// zero value is a healthy runtime.
type Behavior struct {
	// ExitAtStart is a line to print before exiting with [StartFailureStatus].
	ExitAtStart string
	// NeverReady fails every health check.
	NeverReady bool
	// IgnoreSIGTERM leaves SIGKILL as the only way to stop it.
	IgnoreSIGTERM bool
	// StubbornChild leaves behind a process in a session of its own that ignores
	// SIGTERM. The child is running by the time the stand-in is ready.
	StubbornChild bool
}

// Harness implements [harness.Harness]. Its methods are safe for concurrent use.
type Harness struct {
	admit func(context.Context, json.RawMessage) error
	// tried is closed by the first Install.
	tried chan struct{}

	mu           sync.Mutex
	firstInstall sync.Once
	installed    bool
	installErr   error
	launchErr    error
	behavior     Behavior
	nextBehavior *Behavior
	launches     []harness.Spec
}

var _ harness.Harness = (*Harness)(nil)

// New returns an installed Harness that checks Configurations with admit, or
// admits them all if it is nil.
func New(admit func(context.Context, json.RawMessage) error) *Harness {
	return &Harness{admit: admit, tried: make(chan struct{}), installed: true}
}

// AwaitInstall waits until Install has been called.
func (h *Harness) AwaitInstall() { <-h.tried }

// SetInstalled sets what Installed reports, until Install next succeeds.
func (h *Harness) SetInstalled(installed bool) { h.change(func() { h.installed = installed }) }

// FailInstall makes Install return err; nil mends it.
func (h *Harness) FailInstall(err error) { h.change(func() { h.installErr = err }) }

// FailLaunch makes Launch return err; nil mends it.
func (h *Harness) FailLaunch(err error) { h.change(func() { h.launchErr = err }) }

// Behave sets the Behavior of every later Launch.
func (h *Harness) Behave(behavior Behavior) { h.change(func() { h.behavior = behavior }) }

// BehaveOnce sets the Behavior of the next Launch alone, so that a deploy can
// fail and the return to the version before it succeed.
func (h *Harness) BehaveOnce(behavior Behavior) { h.change(func() { h.nextBehavior = &behavior }) }

func (h *Harness) change(apply func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	apply()
}

// Launches returns what each successful Launch was given, oldest first.
func (h *Harness) Launches() []harness.Spec {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.launches)
}

// Release implements [harness.Runtime].
func (*Harness) Release() string { return "Stand-in 2" }

// Installed implements [harness.Harness].
func (h *Harness) Installed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.installed
}

// Install implements [harness.Harness].
func (h *Harness) Install(_ context.Context, progress func(string)) error {
	if !h.Installed() && progress != nil {
		progress("Installing the stand-in runtime")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.installed = h.installed || h.installErr == nil
	h.firstInstall.Do(func() { close(h.tried) })
	return h.installErr
}

// Admit implements [harness.Harness].
func (h *Harness) Admit(ctx context.Context, values json.RawMessage) error {
	if h.admit == nil {
		return nil
	}
	return h.admit(ctx, values)
}

// ProgramIn is where an image with the given [compute.Placement.Runtimes] must have the test binary.
func ProgramIn(runtimes string) string { return filepath.Join(runtimes, "stand-in") }

// Launch implements [harness.Harness].
func (h *Harness) Launch(spec harness.Spec, at compute.Placement) (compute.Process, error) {
	behavior, err := h.recordLaunch(spec)
	if err != nil {
		return compute.Process{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return compute.Process{}, err
	}
	if at.Runtimes != "" {
		program = ProgramIn(at.Runtimes)
	}
	file, err := json.Marshal(settings{Port: at.Port, Behavior: behavior})
	if err != nil {
		return compute.Process{}, err
	}
	env := map[string]string{}
	maps.Copy(env, spec.Env)
	env[tokenVariable], env[modelKeyVariable] = spec.Token, spec.ModelKey
	secrets := slices.Collect(maps.Values(env))
	env["GORACE"] = "atexit_sleep_ms=0" // Under -race, an exit would take a second.
	return compute.Process{
		Command:   []string{program, runtimeRole, filepath.Join(at.Settings, settingsFile)},
		Env:       env,
		Files:     map[string][]byte{settingsFile: file},
		Installs:  []string{filepath.Dir(program)},
		ReadyPath: readyPath,
		Secrets:   secrets,
	}, nil
}

func (h *Harness) recordLaunch(spec harness.Spec) (Behavior, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.launchErr != nil {
		return Behavior{}, h.launchErr
	}
	h.launches = append(h.launches, spec)
	if once := h.nextBehavior; once != nil {
		h.nextBehavior = nil
		return *once, nil
	}
	return h.behavior, nil
}
