// Package access decides who may do what.
//
// Everything is denied unless a binding gives the actor a Role that lists the
// action for that kind of resource, on the Installation, on the resource's
// Namespace, or on the resource itself. No action implies another. The
// built-in Roles are defined by the migrations.
package access

import "strings"

// Actor is whoever an operation is done for. The zero Actor may do nothing.
type Actor struct {
	ID   string
	Name string
}

// Cleanup is Berth removing what a draft or a deleted Agent left unused. It may
// delete Secrets and Configurations, and nothing else.
var Cleanup = Actor{ID: "sys_cleanup", Name: "Berth clean-up"}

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

// Kind is a type of resource.
type Kind string

// The kinds that a Role can list.
const (
	KindInstallation  Kind = "installation"
	KindNamespace     Kind = "namespace"
	KindSecret        Kind = "secret"
	KindConfiguration Kind = "configuration"
	KindAgent         Kind = "agent"
)

// Label is the kind's name for people.
func (k Kind) Label() string { return strings.ToUpper(string(k[:1])) + string(k[1:]) }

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

// Secret is a Secret in a Namespace.
func Secret(namespaceID, id string) Resource { return Resource{KindSecret, namespaceID, id} }

// Configuration is a Configuration in a Namespace.
func Configuration(namespaceID, id string) Resource {
	return Resource{KindConfiguration, namespaceID, id}
}

// Agent is an Agent in a Namespace.
func Agent(namespaceID, id string) Resource { return Resource{KindAgent, namespaceID, id} }
