package iam

import (
	"cmp"
	"slices"
	"strconv"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/naming"
)

// Role is a named list of permissions.
type Role struct {
	ID access.Role `json:"id"`
	// NamespaceID is empty for a Role that can be given in every Namespace.
	NamespaceID string             `json:"namespaceId,omitempty"`
	Name        string             `json:"name"`
	BuiltIn     bool               `json:"builtIn"`
	Permissions access.Permissions `json:"permissions"`

	order string
}

// RoleInput is a new Role. Without a name it is called by its ID.
type RoleInput struct {
	Name        *string            `json:"name,omitempty"`
	Permissions access.Permissions `json:"permissions"`
}

// RolePatch changes the fields that are not nil.
type RolePatch struct {
	Name        *string            `json:"name,omitempty"`
	Permissions access.Permissions `json:"permissions,omitempty"`
}

// builtInScopes says where each built-in Role can be given. Elsewhere its name
// would promise something other than what it did.
var builtInScopes = map[access.Role][]access.Kind{
	access.Viewer:            access.Kinds(),
	access.Member:            {access.KindInstallation, access.KindNamespace},
	access.Builder:           {access.KindInstallation, access.KindNamespace},
	access.NamespaceAdmin:    {access.KindInstallation, access.KindNamespace},
	access.InstallationAdmin: {access.KindInstallation},
	access.Operator:          {access.KindNamespace, access.KindAgent},
	access.SecretUser:        {access.KindSecret, access.KindSource},
	access.AgentGrant:        {access.KindSecret, access.KindSource},
	access.Owner:             {access.KindAgent, access.KindConfiguration, access.KindSecret, access.KindSource, access.KindServer, access.KindRepository, access.KindPreset},
}

// Suits reports whether the Role can be given on a resource of the kind scope.
func (r Role) Suits(scope access.Kind) bool {
	if r.BuiltIn {
		return slices.Contains(builtInScopes[r.ID], scope)
	}
	return len(r.Permissions.On(scope)) > 0
}

func (r Role) check(home access.Resource) error {
	problems := []error{naming.Check("Role name", r.Name)}
	if len(r.Permissions) == 0 {
		problems = append(problems, fault.Invalid("/permissions", "Choose at least one permission"))
	}
	for i, p := range r.Permissions {
		path := fault.Pointer("permissions", strconv.Itoa(i))
		switch {
		case !slices.Contains(access.Actions(), p.Action):
			problems = append(problems, fault.Invalid(path+"/action", "Action must be one of %s", oneOf(access.Actions())))
		case !slices.Contains(access.Kinds(), p.Kind):
			problems = append(problems, fault.Invalid(path+"/resourceKind", "Resource kind must be one of %s", oneOf(access.Kinds())))
		case len(access.Permissions{p}.On(home.Kind)) == 0:
			problems = append(problems, fault.Invalid(path, "A Namespace's Role cannot have %s. Leave it out, or create the Role on the Installation", p))
		}
	}
	return fault.Join(problems...)
}

func oneOf[Word ~string](words []Word) (list string) {
	for i, word := range words {
		if i > 0 {
			list += ", "
		}
		list += "“" + string(word) + "”"
	}
	return list
}

// inOrder sorts permissions as the console shows them, and drops repeats.
func inOrder(permissions access.Permissions) access.Permissions {
	slices.SortFunc(permissions, func(a, b access.Permission) int {
		return cmp.Or(
			slices.Index(access.Kinds(), a.Kind)-slices.Index(access.Kinds(), b.Kind),
			slices.Index(access.Actions(), a.Action)-slices.Index(access.Actions(), b.Action))
	})
	return slices.Compact(permissions)
}
