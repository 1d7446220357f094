// Package compute defines the Compute Driver: the only way in which Berth
// touches an Agent's processes and files.
//
// The database says what should run; a driver reports what does. Every method
// is safe to repeat, because the jobs that call them can stop halfway.
package compute

import (
	"context"
	"errors"
	"net"
)

// Driver places Agents. Callers make one changing call at a time per Agent;
// the reading calls may run alongside.
type Driver interface {
	// Prepare fetches what the driver itself needs, such as its sandbox
	// program, and reports each slow step in a short sentence.
	Prepare(ctx context.Context, progress func(string)) error
	// Capabilities never blocks.
	Capabilities() Capabilities
	// Close ends whatever cannot outlive Berth.
	Close(ctx context.Context) error

	// Place makes the Agent's storage if it is missing and chooses the port
	// for its next start. It fails with [ErrNotManaged] on foreign storage.
	Place(ctx context.Context, agentID string) (Placement, error)
	// SeedWorkspace gives a placed Agent its first files, all or none. It does
	// nothing once the workspace exists.
	SeedWorkspace(ctx context.Context, agentID string, files map[string]string) error

	// Start replaces whatever the Agent runs with process, and keeps that
	// alive until Stop. It does not wait for readiness.
	Start(ctx context.Context, agentID string, process Process) error
	// Stop returns nil only once every process of the Agent is gone, including
	// any left by an earlier run of Berth.
	Stop(ctx context.Context, agentID string) error
	// Observe is cheap enough to call for each row of a list.
	Observe(agentID string) Observation
	// Dial connects to the port of the Agent's process.
	Dial(ctx context.Context, agentID string) (net.Conn, error)
	// Logs returns the output that follows cursor, or the latest lines for an
	// empty cursor. An Agent that never ran has none.
	Logs(ctx context.Context, agentID, cursor string) (LogPage, error)

	// Inspect lists what the Agent occupies outside the trash, by looking at
	// the machine. It fails with [ErrNotManaged] on foreign storage.
	Inspect(ctx context.Context, agentID string) (Footprint, error)
	// Trash moves a stopped Agent's storage out of its place in one step.
	// Missing storage counts as moved; foreign storage is [ErrNotManaged].
	Trash(ctx context.Context, agentID string) error
	// Purge removes the Agent's storage from the trash for good.
	Purge(ctx context.Context, agentID string) error
}

// ErrNotManaged means that the storage at an Agent's place lacks Berth's
// ownership record, or that the record names another Agent.
var ErrNotManaged = errors.New("storage is not managed by Berth")

// Mode says where a Harness runs.
type Mode string

// The execution modes.
const (
	// Embedded runs the Harness inside the OpenClaw gateway process.
	Embedded Mode = "embedded"
	// Dedicated runs the Harness as a process of its own.
	Dedicated Mode = "dedicated"
)

// Capabilities is all that the rest of Berth knows about a driver.
type Capabilities struct {
	Modes []Mode
	// IsolationWarning says why Agents run without a sandbox, and the remedy.
	// It is empty when they have one.
	IsolationWarning string
}

// Placement is an Agent's world as its own process sees it.
type Placement struct {
	// The Agent may write to these.
	Home, Temp, State, Workspace string
	// Settings holds [Process.Files] and is read-only.
	Settings string
	// Port is where the process must listen, on loopback.
	Port int
	// BerthURL is where the process reaches Berth, with no trailing slash.
	BerthURL string
}

// Process is a runtime ready to start. It begins in the workspace.
type Process struct {
	Command []string
	// Env is the whole environment, apart from HOME and TMPDIR, which the
	// driver sets. Nothing is inherited from Berth.
	Env map[string]string
	// Files are written into [Placement.Settings], by name.
	Files map[string][]byte
	// Installs are the directories that hold the runtime's programs. The
	// process can read them and not write to them.
	Installs []string
	// ReadyPath answers an HTTP GET with 200 while the process can take work.
	ReadyPath string
	// Secrets are masked in the process's output before it is stored.
	Secrets []string
}

// Phase is the observed state of an Agent's process.
type Phase int

// The phases of a process.
const (
	// Absent: nothing runs, and nothing will until the next Start.
	Absent Phase = iota
	// Starting: launched by Start and not yet ready.
	Starting
	// Ready: its health check passes.
	Ready
	// Unhealthy: it stopped answering, or it exited and is being restarted.
	Unhealthy
	// CrashLoop: it kept exiting, and the driver gave up.
	CrashLoop
)

// Observation is what a driver sees of an Agent now.
type Observation struct {
	Phase Phase
	// LastExit says how the process last ended by itself since Start, such as
	// "exited with status 78". It is empty if it never did.
	LastExit string
}

// LogPage is a bounded run of output lines, oldest first.
type LogPage struct {
	Lines []string
	// Cursor continues after the last line.
	Cursor string
}

// Footprint is what an Agent occupies.
type Footprint struct {
	// Remains names each process, port and directory in plain words.
	Remains []string
	// Bytes is the size of its storage.
	Bytes int64
}
