// Package harness defines what Berth needs from the program that does an
// Agent's thinking. Each runtime has its own package below this one.
package harness

import (
	"context"
	"encoding/json"
	"maps"
	"net"
	"slices"

	"berth/internal/compute"
	"berth/internal/provider"
)

// Runtime installs, configures and talks to the programs that run one Agent.
type Runtime interface {
	// Install fetches the pinned programs unless they are there, and reports each
	// slow step in a short sentence. Callers that overlap share one install.
	Install(ctx context.Context, progress func(string)) error
	// Launch lays Berth's settings over a version's Configuration and returns
	// the process that runs it.
	Launch(spec Spec, at compute.Placement) (compute.Process, error)
	// Converse sends one message and emits the answer as it arrives. Ending
	// ctx stops the turn in the runtime too. A turn that the runtime or the
	// provider refuses ends in a fault.
	Converse(ctx context.Context, to Endpoint, turn Turn, emit func(Event)) error
}

// Harness is a Runtime that also has the schema for Configurations.
type Harness interface {
	Runtime
	// Installed reports, without blocking, whether Install has finished, in
	// this process or another.
	Installed() bool
	// Admit checks a Configuration's values against the installed runtime's
	// schema. Problems are faults whose paths point into values, and whose
	// messages never quote a value.
	Admit(ctx context.Context, values json.RawMessage) error
}

// Spec is one version of an Agent with its Secrets opened.
type Spec struct {
	Values json.RawMessage
	// Model has its address resolved.
	Model provider.Target
	// ModelKey is empty for a provider that needs none.
	ModelKey string
	// AccessToken stands in for ModelKey where Codex signs in as a service account.
	AccessToken string
	// Env holds the values of the Configuration's Secret bindings.
	Env map[string]string
	// Token is what Berth will present to the runtime.
	Token string
	// BrowserOrigin is where people open the Agent's browser chat, if it has one.
	BrowserOrigin string
}

// Secrets lists the values to mask in whatever the runtime says.
func (s Spec) Secrets() []string {
	secrets := slices.AppendSeq([]string{s.Token, s.ModelKey, s.AccessToken}, maps.Values(s.Env))
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return secret == "" })
}

// Endpoint reaches a running Agent through its Compute Driver.
type Endpoint struct {
	Dial  func(context.Context) (net.Conn, error)
	Token string
	// Runtime is what the Agent was launched with, and BrowserChat whether that
	// serves its Control UI.
	Runtime     Runtime
	BrowserChat bool
}

// Turn is a message in a conversation. The runtime remembers earlier turns of
// the same Session, which holds only lower-case letters, digits, '_' and '-'.
type Turn struct {
	Session string
	Message string
}

// Event is progress within a turn. One of its fields is set.
type Event struct {
	// Reply is the whole answer so far, replacing any earlier one.
	Reply string
	Tool  *ToolCall
}

// ToolCall is the state of one use of a tool; a later event with the same ID
// replaces it.
type ToolCall struct {
	ID    string    `json:"id"`
	Name  string    `json:"name"`
	State ToolState `json:"state"`
	// Summary is one short line about the input, such as the command.
	Summary string `json:"summary,omitempty"`
}

// ToolState is how far a tool call has come.
type ToolState string

// The states of a tool call.
const (
	ToolRunning ToolState = "running"
	ToolDone    ToolState = "done"
	ToolFailed  ToolState = "failed"
)
