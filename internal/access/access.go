// Package access decides who may do what.
//
// Everything is denied unless a binding gives the actor, or one of its groups, a
// Role that lists the action for that kind of resource: on the Installation, on
// the resource's Namespace, on the resource itself, or on the Agent that it is
// part of. No action implies another. The built-in Roles are defined by the
// migrations, and the iam package has the operations that change the rest.
package access

import (
	"strings"
	"time"
)

// Actor is whoever an operation is done for. The zero Actor may do nothing.
type Actor struct {
	ID   string
	Name string
	// KeyExpiresAt is set if the actor came with an API key that expires.
	KeyExpiresAt time.Time
}

// Cleanup is Berth removing what a draft, a failed provisioning or a deleted Agent
// left behind. It may delete such things, and do nothing else.
var Cleanup = Actor{ID: "sys_cleanup", Name: "Berth clean-up"}

// Host is whoever runs a command with access to the data directory. It names
// the actor in audit records and holds no Role.
var Host = Actor{ID: "sys_host", Name: "Command on the server"}

// Action is something that can be done to a resource.
type Action string

// The actions that a Role can list.
const (
	Create     Action = "create"
	Read       Action = "read"
	Update     Action = "update"
	Delete     Action = "delete"
	Operate    Action = "operate"
	Deploy     Action = "deploy"
	Administer Action = "administer"
)

// Actions lists every Action.
func Actions() []Action { return []Action{Create, Read, Update, Delete, Operate, Deploy, Administer} }

// Kind is a type of resource.
type Kind string

// The kinds that a Role can list.
const (
	KindInstallation  Kind = "installation"
	KindNamespace     Kind = "namespace"
	KindSecret        Kind = "secret"
	KindSource        Kind = "credential_source"
	KindServer        Kind = "mcp_server"
	KindRepository    Kind = "repository"
	KindPreset        Kind = "preset"
	KindConfiguration Kind = "configuration"
	KindAgent         Kind = "agent"
)

// Kinds lists every Kind, from the widest.
func Kinds() []Kind {
	return []Kind{KindInstallation, KindNamespace, KindAgent, KindConfiguration, KindSecret, KindSource, KindServer, KindRepository, KindPreset}
}

// Label is the kind's name for people.
func (k Kind) Label() string {
	switch k {
	case KindSource:
		return "Credential Source"
	case KindServer:
		return "MCP server"
	default:
		return strings.ToUpper(string(k[:1])) + string(k[1:])
	}
}

// Role identifies a list of permissions.
type Role string

// The built-in Roles.
const (
	Viewer            Role = "role_viewer"
	Member            Role = "role_member"
	Builder           Role = "role_builder"
	NamespaceAdmin    Role = "role_namespace_admin"
	InstallationAdmin Role = "role_installation_admin"
	Owner             Role = "role_owner"
	Operator          Role = "role_operator"
	SecretUser        Role = "role_secret_user"
	// AgentGrant is what an Agent holds on each Secret and source that it is bound to.
	AgentGrant Role = "role_agent_grant"
)

// Resource is the target of an action. With no ID it stands for any resource
// of its kind in the Namespace.
type Resource struct {
	Kind        Kind
	NamespaceID string
	ID          string
}

// Installation is the resource that holds all others.
func Installation() Resource { return Resource{Kind: KindInstallation, ID: "installation"} }

// Namespace is the Namespace with the given ID.
func Namespace(id string) Resource { return Resource{KindNamespace, id, id} }

// Home is the Namespace with the given ID, or the Installation if that is empty.
func Home(namespaceID string) Resource {
	if namespaceID == "" {
		return Installation()
	}
	return Namespace(namespaceID)
}

// Secret is a Secret in a Namespace.
func Secret(namespaceID, id string) Resource { return Resource{KindSecret, namespaceID, id} }

// Source is a Credential Source in a Namespace.
func Source(namespaceID, id string) Resource { return Resource{KindSource, namespaceID, id} }

// Server is an MCP server in a Namespace.
func Server(namespaceID, id string) Resource { return Resource{KindServer, namespaceID, id} }

// Repository is a repository in a Namespace.
func Repository(namespaceID, id string) Resource { return Resource{KindRepository, namespaceID, id} }

// Preset is a Preset in a Namespace.
func Preset(namespaceID, id string) Resource { return Resource{KindPreset, namespaceID, id} }

// Configuration is a Configuration in a Namespace.
func Configuration(namespaceID, id string) Resource {
	return Resource{KindConfiguration, namespaceID, id}
}

// Agent is an Agent in a Namespace.
func Agent(namespaceID, id string) Resource { return Resource{KindAgent, namespaceID, id} }
