// Package sharing holds the screens, and the parts of others, that show who may
// do what and let that be changed.
package sharing

import (
	"strings"

	"berth/internal/access"
	"berth/internal/iam"
	"berth/templates/ui"
)

// meanings has the permissions that some operation asks for. The rest do nothing,
// so the console does not offer them.
var meanings = map[access.Kind]map[access.Action]string{
	access.KindInstallation: {
		access.Read:       "see its capabilities and who has access",
		access.Administer: "manage people, groups and access, and reach private addresses",
	},
	access.KindNamespace: {
		access.Create: "create", access.Read: "see who has access", access.Update: "change its settings", access.Delete: "delete",
		access.Administer: "manage its access and read its audit trail",
	},
	access.KindAgent: {
		access.Create: "create", access.Read: "see", access.Update: "edit", access.Delete: "delete",
		access.Operate: "chat, read logs and stop", access.Deploy: "deploy", access.Administer: "share",
	},
	access.KindConfiguration: {
		access.Create: "create", access.Read: "see", access.Update: "edit", access.Delete: "delete", access.Administer: "share",
	},
	access.KindSecret: {
		access.Create: "create", access.Read: "see its name", access.Update: "rename and replace", access.Delete: "delete",
		access.Operate: "use its value", access.Administer: "share",
	},
	access.KindSource: {
		access.Read: "see", access.Update: "edit", access.Delete: "delete", access.Operate: "give it to an Agent", access.Administer: "share",
	},
	access.KindServer:     {access.Create: "register", access.Read: "see and select", access.Update: "edit", access.Delete: "delete"},
	access.KindRepository: {access.Create: "register", access.Read: "see", access.Update: "edit", access.Delete: "delete"},
	access.KindPreset:     {access.Create: "create", access.Read: "see and use", access.Update: "edit", access.Delete: "delete"},
}

// inWords says what permissions allow on one kind of resource.
func inWords(permissions access.Permissions, kind access.Kind) string {
	var words []string
	for _, p := range permissions {
		if meaning := meanings[kind][p.Action]; p.Kind == kind && meaning != "" {
			words = append(words, meaning)
		}
	}
	return strings.Join(words, " · ")
}

var purposes = map[access.Role]string{
	access.Viewer:            "can look, and change nothing",
	access.Member:            "can create Agents with shared Secrets",
	access.Builder:           "can also add and use every Secret",
	access.NamespaceAdmin:    "can do everything in a Namespace",
	access.InstallationAdmin: "can do everything, everywhere",
	access.Operator:          "can chat, deploy and stop",
	access.SecretUser:        "can use a Secret in their Agents",
	access.Owner:             "can do everything with one resource",
	access.AgentGrant:        "lets an Agent use its own Secrets",
}

// RoleOptions offers Roles, each with what it is for.
func RoleOptions(roles []iam.Role) []ui.Option {
	options := make([]ui.Option, len(roles))
	for i, role := range roles {
		options[i] = ui.Option{Value: string(role.ID), Label: role.Name}
		if purpose := purposes[role.ID]; purpose != "" {
			options[i].Label += ": " + purpose
		}
	}
	return options
}

// usualRoles are what the forms suggest.
var usualRoles = map[access.Kind]access.Role{
	access.KindInstallation: access.Viewer, access.KindNamespace: access.Member,
	access.KindAgent: access.Operator, access.KindSecret: access.SecretUser, access.KindSource: access.SecretUser,
}

var kindLabels = map[access.PrincipalKind]string{access.Group: "Group", access.Service: "Service principal"}

func holderOf(b iam.Binding, principalID string) string {
	if b.SubjectID == principalID {
		return ""
	}
	return ", through the group " + b.SubjectName
}
