// Package local is the Compute Driver that runs Agents as processes on Berth's
// own machine.
//
// Each Agent has a directory under the data directory and, while it should run,
// a supervisor goroutine that launches its runtime in a sandbox, probes it and
// restarts it. Nothing about processes is stored: the driver finds them on the
// machine, so it also finds those that an earlier Berth left behind.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
	"berth/internal/compute/proctree"
	"berth/internal/keyed"
)

// Options configures a [Driver]. Only DataDir is required.
type Options struct {
	DataDir string
	// BerthURL is where Agents reach Berth.
	BerthURL string
	compute.Offer

	// Isolation defaults to [IsolationAuto].
	Isolation Isolation
	// RequireSandbox makes [IsolationAuto] refuse to run Agents, instead of
	// warning, where no sandbox works.
	RequireSandbox bool
	// Bubblewrap finds or fetches the sandbox program and returns its path.
	// The default looks on the PATH.
	Bubblewrap func(ctx context.Context, progress func(string)) (string, error)

	// OnChange is called after an Agent's Observation has changed. It may call
	// Observe, and must not block.
	OnChange func(agentID string)
	Logger   *slog.Logger

	// RestartDelay is the wait before a first restart; it doubles with each
	// further exit in a row. The default is 1 s.
	RestartDelay time.Duration
	// CrashLimit is how many exits in a row make a crash loop. The default is 5.
	CrashLimit int
	// StableAfter is how long a process must run after becoming ready for its
	// earlier exits to be forgotten. The default is 1 min.
	StableAfter time.Duration
	// ProbeInterval is the time between health checks of a process that has
	// been ready. The default is 5 s.
	ProbeInterval time.Duration
	// StopGrace is the time between SIGTERM and SIGKILL. The default is 10 s.
	StopGrace time.Duration

	// MemoryLimit is the bytes that an Agent's processes may hold, or zero for no limit.
	MemoryLimit int64
	// MemoryInterval is the time between two measurements. The default is 1 s.
	MemoryInterval time.Duration
}

func (o Options) withDefaults() Options {
	o.Isolation = cmp.Or(o.Isolation, IsolationAuto)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.RestartDelay = cmp.Or(o.RestartDelay, time.Second)
	o.CrashLimit = cmp.Or(o.CrashLimit, 5)
	o.StableAfter = cmp.Or(o.StableAfter, time.Minute)
	o.ProbeInterval = cmp.Or(o.ProbeInterval, 5*time.Second)
	o.StopGrace = cmp.Or(o.StopGrace, 10*time.Second)
	o.MemoryInterval = cmp.Or(o.MemoryInterval, time.Second)
	if o.Bubblewrap == nil {
		o.Bubblewrap = bubblewrapOnPath
	}
	if o.OnChange == nil {
		o.OnChange = func(string) {}
	}
	return o
}

// Driver implements [compute.Driver].
type Driver struct {
	compute.Offer
	options   Options
	storage   storage
	isolation *isolation
	ports     *ports
	memory    compute.MemoryLimit
	// endWatch ends the watch on memory.
	endWatch context.CancelFunc
	// places is held, by Agent ID, while a command starts, the Agent stops or its storage moves.
	places keyed.Mutex

	mu          sync.Mutex
	supervisors map[string]*supervisor
	closed      bool
}

var _ compute.Driver = (*Driver)(nil)

// New returns a Driver at once; the slow work is in [Driver.Prepare].
func New(options Options) (*Driver, error) {
	options = options.withDefaults()
	if options.Isolation != IsolationAuto && options.Isolation != IsolationNone {
		return nil, fmt.Errorf("isolation must be %q or %q, not %q", IsolationAuto, IsolationNone, options.Isolation)
	}
	dataDir, err := resolveDataDir(options.DataDir)
	if err != nil {
		return nil, fmt.Errorf("open the data directory: %w", err)
	}
	watching, endWatch := context.WithCancel(context.Background())
	d := &Driver{
		Offer:       options.Offer,
		options:     options,
		storage:     storage{dataDir},
		isolation:   newIsolation(options),
		ports:       newPorts(),
		memory:      options.memoryLimit(),
		endWatch:    endWatch,
		supervisors: map[string]*supervisor{},
	}
	if proctree.MeasuresMemory {
		go d.watchMemory(watching)
	}
	return d, nil
}

// resolveDataDir returns the one spelling of dir, since an Agent's processes
// are recognised by the paths in their environment.
func resolveDataDir(dir string) (string, error) {
	if err := os.MkdirAll(dir, agentfs.DirMode); err != nil {
		return "", err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Close stops every Agent that this Driver started, and refuses to start more.
// If ctx ends first, what is left of their grace period is cut short.
func (d *Driver) Close(ctx context.Context) error {
	d.endWatch()
	d.mu.Lock()
	d.closed = true
	agentIDs := slices.Collect(maps.Keys(d.supervisors))
	d.mu.Unlock()

	failures := make([]error, len(agentIDs))
	var stops sync.WaitGroup
	for i, agentID := range agentIDs {
		stops.Go(func() { failures[i] = d.Stop(ctx, agentID) })
	}
	stops.Wait()
	return errors.Join(failures...)
}

// supervisorOf returns nil for an Agent that is not meant to run.
func (d *Driver) supervisorOf(agentID string) *supervisor {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.supervisors[agentID]
}

// processesOf returns an Agent's processes, whichever Berth started them.
func (d *Driver) processesOf(dir agentDir) *proctree.Tree {
	if s := d.supervisorOf(dir.agentID); s != nil {
		return s.processes
	}
	return proctree.New(dir.environment()...)
}
