package compute

import "berth/internal/provider"

// Mode says where a Harness runs.
type Mode string

// The execution modes.
const (
	// Embedded runs the Harness inside the OpenClaw gateway process.
	Embedded Mode = "embedded"
	// Dedicated runs the Harness as a process of its own.
	Dedicated Mode = "dedicated"
)

// Label is the mode's name for people.
func (m Mode) Label() string {
	if m == Dedicated {
		return "Dedicated"
	}
	return "Embedded"
}

// Capabilities is all that the rest of Berth knows about a driver.
type Capabilities struct {
	// Modes are those that it runs.
	Modes []Mode
	// Provisions are the modes in which it creates and deploys an Agent as one job.
	Provisions []Mode
	// IsolationWarning says why Agents run without a sandbox, and the remedy.
	// It is empty when they have one.
	IsolationWarning string
	Memory           MemoryLimit
}

// MemoryLimit is how much memory the processes of one Agent may hold together.
type MemoryLimit struct {
	Bytes    int64 `json:"bytes" doc:"Zero for no limit."`
	Enforced bool  `json:"enforced"`
	// How is for people, and has no full stop.
	How string `json:"how" doc:"How it is enforced on this server, or why it is not."`
}

// Demand is what an Agent asks of a driver.
type Demand struct {
	Mode Mode
	// OperatorKey is the provider whose key the driver must supply. It is empty
	// for an Agent that brings its own.
	OperatorKey provider.Kind
}

// Field names a part of a [Demand].
type Field string

// The parts of a Demand that a driver can refuse.
const (
	FieldMode Field = "mode"
	FieldKey  Field = "key"
)

// Refusal is a Demand that the driver could meet if it were set up otherwise.
type Refusal struct { //nolint:errname // It is an answer more than a failure.
	Field Field
	// Setting is the flag or variable that an administrator must change.
	Setting string
	// Reason is one sentence for people, without a full stop. It leaves the
	// Setting out.
	Reason string
}

func (r *Refusal) Error() string { return r.Reason + " (" + r.Setting + ")" }
