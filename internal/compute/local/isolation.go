package local

import (
	"context"
	"log/slog"
	"os/exec"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"berth/internal/compute"
	"berth/internal/compute/local/sandbox"
	"berth/internal/fault"
)

// Isolation says whether Agents get a sandbox.
type Isolation string

// The values of the --isolation flag.
const (
	// IsolationAuto uses a sandbox wherever one works.
	IsolationAuto Isolation = "auto"
	// IsolationNone never uses one.
	IsolationNone Isolation = "none"
)

// Why there is no sandbox, and the remedy.
const (
	switchedOff  = "Berth was started with --isolation none. Restart it without that flag"
	notLinux     = "The sandbox needs Linux. Run Berth on Linux"
	notInstalled = "The bubblewrap program is missing. Install the bubblewrap package and restart Berth"
	notPermitted = "This machine does not let bubblewrap make a sandbox. Install the system's bubblewrap package, " +
		"allow unprivileged user namespaces and restart Berth"
)

// Prepare finds bubblewrap and proves that it works. The result stands until
// Berth restarts, except that a refusal is tried again.
func (d *Driver) Prepare(ctx context.Context, progress func(string)) error {
	_, err := d.isolation.decide(ctx, progress)
	return err
}

// Capabilities implements [compute.Driver]. With [IsolationAuto], a warning can
// appear only once Prepare has run.
func (d *Driver) Capabilities() compute.Capabilities {
	capabilities := compute.Capabilities{Modes: d.Modes(), Provisions: d.Modes(), Memory: d.memory}
	if decided := d.isolation.decided.Load(); decided != nil && decided.sandbox == nil {
		capabilities.IsolationWarning = "Agents run without a sandbox, so they can read every file that Berth can, " +
			"including its database and key. " + decided.whyNot + " to give them one."
	}
	return capabilities
}

// isolation decides, once, how Agents are confined.
type isolation struct {
	options  Options
	deciding *semaphore.Weighted // A lock that a waiter can give up on.
	decided  atomic.Pointer[confinement]
}

// confinement is a sandbox, or the reason for having none.
type confinement struct {
	sandbox *sandbox.Sandbox
	whyNot  string
}

func newIsolation(options Options) *isolation {
	i := &isolation{options: options, deciding: semaphore.NewWeighted(1)}
	if options.Isolation == IsolationNone {
		i.decided.Store(&confinement{whyNot: switchedOff})
	}
	return i
}

func (i *isolation) decide(ctx context.Context, progress func(string)) (*confinement, error) {
	if err := i.deciding.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer i.deciding.Release(1)
	if decided := i.decided.Load(); decided != nil {
		return decided, nil
	}

	found, cause := i.findSandbox(ctx, progress)
	switch {
	case found.sandbox != nil:
	case ctx.Err() != nil: // An interrupted search must not cost Agents their sandbox.
		return nil, ctx.Err()
	case i.options.RequireSandbox:
		return nil, fault.New(fault.DependencyUnavailable,
			"Agents need a sandbox on a server that other machines can reach. %s, or start Berth with --isolation none",
			found.whyNot).Because(cause)
	default:
		i.options.Logger.WarnContext(ctx, "Agents run without a sandbox", slog.String("reason", found.whyNot), slog.Any("error", cause))
	}
	i.decided.Store(&found)
	return &found, nil
}

func (i *isolation) findSandbox(ctx context.Context, progress func(string)) (found confinement, cause error) {
	if runtime.GOOS != "linux" {
		return confinement{whyNot: notLinux}, nil
	}
	if progress == nil {
		progress = func(string) {}
	}
	program, err := i.options.Bubblewrap(ctx, progress)
	if err != nil {
		return confinement{whyNot: notInstalled}, err
	}
	proven, err := sandbox.Prove(ctx, program)
	if err != nil {
		return confinement{whyNot: notPermitted}, err
	}
	return confinement{sandbox: proven}, nil
}

func bubblewrapOnPath(context.Context, func(string)) (string, error) { return exec.LookPath("bwrap") }
