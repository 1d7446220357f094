package console

import (
	"cmp"
	"strings"

	"berth/internal/access"
	"berth/internal/iam"
	"berth/templates/sharing"
	"berth/templates/ui"
)

func listRoles(r *request) error {
	listing, place := r.listing(r.links().HomePath(ui.TabRoles.Path))
	page, err := r.app.IAM.Roles(r.ctx, r.actor, r.home(), place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	return screen(r, sharing.Roles, sharing.RolesView{Listing: listing, Roles: page.Items, MayCreate: r.may(access.Administer, r.home())}, nil)
}

func showNewRole(r *request) error {
	if err := r.app.Access.Require(r.ctx, r.actor, access.Administer, r.home()); err != nil {
		return err
	}
	return r.renderRole(iam.Role{NamespaceID: r.home().NamespaceID}, nil)
}

func createRole(r *request) error {
	name, permissions := r.postedRole()
	created, err := r.app.IAM.CreateRole(r.ctx, r.actor, r.home(), iam.RoleInput{Name: &name, Permissions: permissions})
	if err != nil {
		return r.renderRole(iam.Role{NamespaceID: r.home().NamespaceID}, err)
	}
	return r.done("Created the Role “"+created.Name+"”", r.links().InHome(ui.TabRoles.Path))
}

func showRole(r *request) error { return r.renderSavedRole(nil) }

func updateRole(r *request) error {
	name, permissions := r.postedRole()
	updated, err := r.app.IAM.UpdateRole(r.ctx, r.actor, r.home(), access.Role(r.id()), iam.RolePatch{Name: &name, Permissions: permissions})
	if err != nil {
		return r.renderSavedRole(err)
	}
	return r.done("Saved the Role “"+updated.Name+"”", r.links().InHome(ui.TabRoles.Path))
}

func deleteRole(r *request) error {
	if err := r.app.IAM.DeleteRole(r.ctx, r.actor, r.home(), access.Role(r.id())); err != nil {
		return err
	}
	return r.done("Deleted the Role", r.links().InHome(ui.TabRoles.Path))
}

// postedRole never returns nil permissions, which a patch would take for no change.
func (r *request) postedRole() (name string, permissions access.Permissions) {
	permissions = access.Permissions{}
	for _, value := range r.Request().PostForm[sharing.PermissionInput] {
		permissions = append(permissions, sharing.PermissionOf(value))
	}
	return strings.TrimSpace(r.posted("name")), permissions
}

func (r *request) renderSavedRole(refusal error) error {
	if isDenial(refusal) && !r.may(access.Administer, r.home()) {
		return refusal // Reading the Role could be refused, and audited, a second time.
	}
	role, err := r.app.IAM.Role(r.ctx, r.actor, r.home(), access.Role(r.id()))
	if err != nil {
		return cmp.Or(refusal, err) // A refusal reads the same whether or not the Role exists.
	}
	return r.renderRole(role, refusal)
}

func (r *request) renderRole(role iam.Role, refusal error) error {
	home := r.home()
	view := sharing.RoleView{
		Role: role, TypedName: role.Name, Home: home.Kind, Problems: r.problemsOf(refusal),
		MayChange: r.may(access.Administer, home) && !role.BuiltIn && role.NamespaceID == home.NamespaceID,
	}
	// Whoever may change the Role can untick a permission that is not theirs to give.
	if isDenial(refusal) && !view.MayChange {
		return refusal
	}
	if refusal != nil {
		view.TypedName, view.Role.Permissions = r.postedRole()
	}
	return screen(r, sharing.Role, view, view.Problems)
}
