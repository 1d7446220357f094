// Package compute defines the Compute Driver: the only way in which Berth
// touches an Agent's processes and files.
//
// The database says what should run; a driver reports what does. Every method
// is safe to repeat, because the jobs that call them can stop halfway.
package compute

import (
	"context"
	"io"
	"maps"
	"net"
	"slices"

	"berth/internal/provider"
)

// Driver places Agents. Callers make one changing call at a time per Agent;
// the reading calls may run alongside.
type Driver interface {
	// Prepare gets what the driver itself needs, such as its sandbox program or
	// a first look at its cluster, and reports each slow step in a short sentence.
	Prepare(ctx context.Context, progress func(string)) error
	// Capabilities never blocks.
	Capabilities() Capabilities
	// CheckPlacement returns a [*Refusal] for a Demand that the driver cannot
	// meet, about the mode if there is more than one. It never blocks.
	CheckPlacement(demand Demand) error
	// OperatorKey returns the key that the driver supplies for a provider, or
	// nothing if it has none.
	OperatorKey(kind provider.Kind) string
	// Close ends whatever cannot outlive Berth.
	Close(ctx context.Context) error

	// Place makes the Agent's storage if it is missing and chooses the ports
	// for its next start. It fails with [ErrNotManaged] on foreign storage.
	Place(ctx context.Context, agentID string) (Placement, error)
	// SeedWorkspace gives a placed Agent its first files, all or none. It does
	// nothing once the workspace exists.
	SeedWorkspace(ctx context.Context, agentID string, files map[string]string) error
	// ReadFile returns a file at the top of the workspace. It fails with
	// fs.ErrNotExist if the file or the workspace is missing, with
	// [ErrNotPlainFile], or with [ErrTooLarge] beyond limit bytes.
	ReadFile(ctx context.Context, agentID, name string, limit int) ([]byte, error)
	// WriteFile makes or replaces such a file in one step, and may run alongside
	// any other call. It fails with fs.ErrNotExist if the workspace is missing,
	// or with [ErrNotPlainFile].
	WriteFile(ctx context.Context, agentID, name string, content []byte) error

	// Start replaces whatever the Agent runs with process, and keeps that
	// alive until Stop. It does not wait for readiness.
	Start(ctx context.Context, agentID string, process Process) error
	// Stop returns nil only once every process of the Agent is gone, including
	// any left by an earlier run of Berth.
	Stop(ctx context.Context, agentID string) error
	// Observe is cheap enough to call for each row of a list. It reflects a Start
	// or Stop that has returned.
	Observe(agentID string) Observation
	// Memory returns the bytes that a started Agent's processes held when the driver
	// last measured them, or zero if it has not. It never blocks.
	Memory(agentID string) (bytes int64)
	// Dial connects to the port of the Agent's process.
	Dial(ctx context.Context, agentID string) (net.Conn, error)
	// Logs returns the output that follows cursor, or the latest lines for an
	// empty cursor. An Agent that never ran has none.
	Logs(ctx context.Context, agentID, cursor string) (LogPage, error)

	// Exec runs a command with the Agent's rights and no more, whether or not the
	// Agent is started, and returns its exit status. It may run alongside any
	// other call. The command and all that it began end when it exits, when ctx
	// ends, and when the Agent is stopped. It fails with fs.ErrNotExist if
	// the workspace is missing.
	Exec(ctx context.Context, agentID string, command Command) (status int, err error)
	// StopGroup returns nil only once every process of the commands in that
	// [Command.Group] is gone.
	StopGroup(ctx context.Context, agentID, group string) error

	// Inspect lists what the Agent occupies outside the trash, by looking at
	// the machine. On foreign storage it lists the rest, and fails with [ErrNotManaged].
	Inspect(ctx context.Context, agentID string) (Footprint, error)
	// Measure adds up the Agent's files. If ctx ends first, it returns the bytes
	// that it has counted with ctx's error.
	Measure(ctx context.Context, agentID string) (bytes int64, err error)
	// Trash moves a stopped Agent's storage out of its place in one step.
	// Missing storage counts as moved; foreign storage is [ErrNotManaged].
	Trash(ctx context.Context, agentID string) error
	// Restore undoes the last Trash in one step. It fails with [ErrNotManaged] if
	// foreign storage has taken the place, and with fs.ErrNotExist if the Agent
	// has storage neither there nor whole in the trash.
	Restore(ctx context.Context, agentID string) error
	// Purge removes the Agent's storage from the trash for good.
	Purge(ctx context.Context, agentID string) error
	// InspectTrash lists what the Agent occupies in the trash.
	InspectTrash(ctx context.Context, agentID string) (Footprint, error)
}

// Placement is an Agent's world as its own process sees it.
type Placement struct {
	// The Agent may write to these.
	Home, Temp, State, Workspace string
	// Settings holds [Process.Files] and is read-only.
	Settings string
	// Port is where the process must listen, on loopback.
	Port int
	// CompanionPort is the same for [Process.Companion].
	CompanionPort int
	// BerthURL is where the process reaches Berth, with no trailing slash.
	BerthURL string
	// Runtimes is where the process finds the pinned runtimes, each under its
	// name in Berth's cache. It is empty if the process uses that cache itself.
	Runtimes string
}

// SearchPath is where a command's programs are found.
const SearchPath = "/usr/local/bin:/usr/bin:/bin"

// Command is a program to run once. It begins in the workspace.
type Command struct {
	// Args begins with the program's name.
	Args []string
	// Env is the whole environment, apart from HOME, TMPDIR and a default PATH.
	Env map[string]string
	// Group names the commands that can be stopped together.
	Group string
	// Each of these may be nil.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Process is how a driver runs the command. It goes through env, which looks the
// program up where it will run and not where Berth is.
func (c Command) Process() Process {
	env := map[string]string{"PATH": SearchPath}
	maps.Copy(env, c.Env)
	return Process{Command: slices.Concat([]string{"/usr/bin/env", "--"}, c.Args), Env: env}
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
}
