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
	"berth/internal/plugin"
	"berth/internal/provider"
)

// Runtime installs, configures and talks to the programs that run one Agent.
type Runtime interface {
	// Release names the pinned programs for people, such as "Codex 0.1.0". It is
	// stored with each deploy, and changes only when a pin does.
	Release() string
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
	// InstallChannels is Install for the plugins of the channels that values enable.
	InstallChannels(ctx context.Context, values json.RawMessage, progress func(string)) error
	// Plugins lists those that ship with the installed runtime, with their tools.
	Plugins() ([]plugin.Entry, error)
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
	Env     map[string]string
	Plugins plugin.Selections
	// Servers holds each enabled MCP server among the Plugins, by ID.
	Servers map[string]plugin.Endpoint
	// Token is what Berth will present to the runtime.
	Token string
	// AgentToken is what the Agent presents to Berth, if it has one.
	AgentToken string
	// BrowserOrigin is where people open the Agent's browser chat, if it has one.
	BrowserOrigin string
}

// Secrets lists the values to mask in whatever the runtime says.
func (s Spec) Secrets() []string {
	secrets := slices.AppendSeq([]string{s.Token, s.AgentToken, s.ModelKey, s.AccessToken}, maps.Values(s.Env))
	for _, server := range s.Servers {
		secrets = append(secrets, server.Token)
	}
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
	// Plugins and Servers are for a [Turn].
	Plugins plugin.Selections
	Servers map[string]plugin.Endpoint
}

// Turn is a message in a conversation. The runtime remembers earlier turns of
// the same Session, which holds only lower-case letters, digits, '_' and '-'.
type Turn struct {
	Session string
	Message string
	// Place is the zero Place for a turn at the top of the workspace. It is the
	// same for each turn of a Session.
	Place Place
	// Plugins and Servers are those that the runtime was launched with.
	Plugins plugin.Selections
	Servers map[string]plugin.Endpoint
	// Approve asks a person about a call, and blocks until they answer or ctx
	// ends, which refuses it. Several may be waiting at once.
	Approve func(ctx context.Context, call Request) bool
}

// Place is a directory in which a conversation works.
type Place struct {
	// Workspace and Dir are absolute, as the Agent sees them. Dir is in Workspace.
	Workspace, Dir string
	// Briefing tells the model about it.
	Briefing string
}

// Request is a call that waits for approval. Its text is short and on one line.
type Request struct {
	// PluginID is empty for a call that is not a selected plugin's.
	PluginID, Tool string
	// Summary describes the call's input.
	Summary string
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
