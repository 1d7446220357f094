// Package plugin says what an Agent may use besides its model: which plugins,
// which of their tools, and what needs approval first. It does no I/O.
package plugin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"berth/internal/naming"
)

// ServerPrefix begins the ID of an MCP server, which is also its plugin's ID.
const ServerPrefix = "mcp"

// Origin is the catalogue that a plugin comes from.
type Origin string

// The catalogues.
const (
	// Bundled plugins ship with OpenClaw.
	Bundled Origin = "bundled"
	// Hosted plugins are in Codex's catalogue. Their IDs are name@marketplace.
	Hosted Origin = "hosted"
	// Server is an MCP server that a Namespace has registered.
	Server Origin = "mcp"
)

// OriginOf tells a plugin's catalogue from its ID.
func OriginOf(id string) Origin {
	switch {
	case naming.IsID(ServerPrefix, id):
		return Server
	case strings.Contains(id, "@"):
		return Hosted
	}
	return Bundled
}

// Label is the catalogue's name for people.
func (o Origin) Label() string {
	return map[Origin]string{Bundled: "OpenClaw", Hosted: "Codex", Server: "MCP server"}[o]
}

// Entry is a plugin as its catalogue describes it. Its text is not to be trusted.
type Entry struct {
	ID          string `json:"id"`
	Origin      Origin `json:"origin"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// Tools is filled in only when one plugin is asked for.
	Tools []Tool `json:"tools,omitempty"`
}

// Tool is one thing that a plugin lets the model do.
type Tool struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	// ReadOnly is the plugin's own word that the tool changes nothing.
	ReadOnly bool `json:"readOnly"`
}

// Approval says which calls wait for a reviewer.
type Approval string

// The approval policies.
const (
	ProviderDefault Approval = "provider_default"
	AllActions      Approval = "all_actions"
	WriteActions    Approval = "write_actions"
	NoApproval      Approval = "none"
)

// Label is the policy for people.
func (a Approval) Label() string {
	return map[Approval]string{
		ProviderDefault: "As the runtime decides", AllActions: "Ask before every call", WriteActions: "Ask before changes", NoApproval: "Never ask",
	}[a]
}

// Reviewer says who answers a request for approval.
type Reviewer string

// The reviewers.
const (
	Human Reviewer = "human"
	Auto  Reviewer = "auto"
)

// Label is the reviewer for people.
func (r Reviewer) Label() string {
	return map[Reviewer]string{Human: "A person, in Chat", Auto: "The runtime's own reviewer"}[r]
}

// Policy is what is set for one tool, or for all of a plugin's. What it leaves
// out is inherited.
type Policy struct {
	Enabled  *bool    `json:"enabled,omitempty"`
	Approval Approval `json:"approval,omitempty"`
	Reviewer Reviewer `json:"reviewer,omitempty"`
}

// Over fills the gaps in p from parent.
func (p Policy) Over(parent Policy) Policy {
	return Policy{cmp.Or(p.Enabled, parent.Enabled), cmp.Or(p.Approval, parent.Approval), cmp.Or(p.Reviewer, parent.Reviewer)}
}

// IsOff reports whether the policy turns its tools off.
func (p Policy) IsOff() bool { return p.Enabled != nil && !*p.Enabled }

// Selection is how an Agent uses one plugin.
type Selection struct {
	Enabled      bool              `json:"enabled"`
	ToolDefaults Policy            `json:"toolDefaults,omitzero" required:"false"`
	Tools        map[string]Policy `json:"tools,omitempty"`
	// Approvers are the emails of the only people who may approve its calls.
	// With none, whoever sent the message does.
	Approvers []string `json:"approvers,omitempty"`
}

// For returns a tool's policy, as far as the selection decides it.
func (s Selection) For(toolID string) Policy { return s.Tools[toolID].Over(s.ToolDefaults) }

// Selections holds an Agent's plugins by ID.
type Selections map[string]Selection

// IDs lists the selected plugins from one catalogue, in order.
func (s Selections) IDs(origin Origin) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(id string) bool { return OriginOf(id) != origin })
}

// Endpoint is how a runtime reaches an MCP server.
type Endpoint struct {
	// Name is as it was registered, and may hold any character.
	Name, URL string
	// Token is empty for a server that needs none.
	Token string
	// CallLimit is how long one call may take, if not as long as the runtime allows.
	// Only a launch needs it, so it is not stored.
	CallLimit time.Duration `json:"-"`
}

// Controls are the parts of a [Selection] that a runtime enforces for one
// catalogue. Whether the plugin is enabled always is.
type Controls struct {
	// Defaults applies to all of a plugin's tools, and Tools to each by itself.
	Defaults  PolicyControls `json:"toolDefaults"`
	Tools     PolicyControls `json:"tools"`
	Approvers bool           `json:"approvers"`
}

// PolicyControls are the parts of a [Policy] that can be set.
type PolicyControls struct {
	Enabled   bool       `json:"enabled"`
	Approvals []Approval `json:"approval,omitempty"`
	Reviewers []Reviewer `json:"reviewer,omitempty"`
}

// Policies holds the [Controls] for each catalogue that a runtime can use.
type Policies map[Origin]Controls
