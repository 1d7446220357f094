package compute

import "context"

// Surveyor is a Driver that can also say what it has, whatever the database says.
type Surveyor interface {
	Driver
	// Survey changes nothing, and leaves out what belongs to another Installation.
	Survey(ctx context.Context) (Survey, error)
}

// Survey is all of a driver's storage, and all that it runs. Its text is safe to print.
type Survey struct {
	Places, Trash []Entry
	Processes     []Runner
	// OutlivesServer means that Agents are meant to run on when Berth ends.
	OutlivesServer bool
}

// Entry is something among the Agents' storage, or in the trash.
type Entry struct {
	// Name is like "'/data/agents/agt_1'" or "PersistentVolumeClaim agents/agt-1".
	Name string
	// Removal is the shell command that removes it for good.
	Removal string
	// AgentID is the Agent that its name points to, if any.
	AgentID string
	// Foreign means that it lacks that Agent's ownership record.
	Foreign bool
	// Unattributed means that a Berth made it, but nothing says which Installation's.
	Unattributed bool
	// Restorable means that [Driver.Restore] would take it out of the trash.
	Restorable bool
	// Fault says why it cannot be used, or why its record could not be looked for.
	Fault error
}

// Runner is something that runs for an Agent, and stands for all that it began.
type Runner struct {
	AgentID string
	// Name is like "process 12 (node)" or "Pod agents/agt-1-0".
	Name string
	// IsRuntime tells what [Driver.Start] began from what a stopped Agent may have too.
	IsRuntime bool
	// Unattributed is as for an [Entry].
	Unattributed bool
}

// Machine is what a driver can do besides if its Agents' files are on Berth's own machine.
type Machine interface {
	// InWorkspaces lists what each Agent has in one directory of its workspace. A
	// directory that cannot be read, or is a link, counts as empty.
	InWorkspaces(name string) ([]Item, error)
	// Obstacles explains each thing among the Agents' files and in the trash that
	// would stop a deletion or a purge by this user. It changes nothing.
	Obstacles(ctx context.Context) ([]error, error)
}

// Item is something in an Agent's workspace.
type Item struct {
	AgentID, Name string
	// Path is quoted for a shell.
	Path  string
	IsDir bool
}

// Locator says where in a data directory an Agent's files are while it exists, and
// where they are while it can be restored from the trash. A driver that keeps them
// anywhere else has none.
type Locator func(agentID string) (present, trashed string, err error)
