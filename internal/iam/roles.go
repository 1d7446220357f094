package iam

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// selectRoles has the Roles that can be given in :namespace, the built-in ones first.
var selectRoles = `
	SELECT id, coalesce(namespace_id, ''), name, position NOT NULL, ` + access.PermissionsOf("roles.id") + `,
	       format('%02d%s %s', coalesce(position, 99), name_key, id) AS place
	FROM roles WHERE coalesce(namespace_id, :namespace) = :namespace AND id <> 'role_cleanup'`

// Roles lists the Roles that can be given in home.
func (s *Service) Roles(ctx context.Context, actor access.Actor, home access.Resource, r db.Range) (db.Page[Role], error) {
	if err := s.requireInside(ctx, actor, home); err != nil {
		return db.Page[Role]{}, err
	}
	return db.Paged(ctx, s.DB, r, scanRole, func(role Role) string { return role.order },
		selectRoles+` AND place > :after ORDER BY place LIMIT :limit`, inHome(home))
}

// Role returns a Role that can be given in home.
func (s *Service) Role(ctx context.Context, actor access.Actor, home access.Resource, id access.Role) (Role, error) {
	if err := s.requireInside(ctx, actor, home); err != nil {
		return Role{}, err
	}
	return s.findRole(ctx, home, id)
}

// CreateRole adds a custom Role to home.
func (s *Service) CreateRole(ctx context.Context, actor access.Actor, home access.Resource, in RoleInput) (created Role, err error) {
	id := naming.NewID("role")
	role := Role{ID: access.Role(id), NamespaceID: home.NamespaceID, Name: *cmp.Or(in.Name, &id), Permissions: in.Permissions}
	err = s.Access.Change(ctx, actor, access.Administer, home, func(ctx context.Context) error {
		audit.Describe(ctx, "create", "")
		audit.Concerning(ctx, "role", id, "")
		created, err = s.saveRole(ctx, actor, home, "create", role)
		return err
	})
	return created, err
}

// UpdateRole edits a custom Role, at once for everyone who holds it.
func (s *Service) UpdateRole(ctx context.Context, actor access.Actor, home access.Resource, id access.Role, patch RolePatch) (updated Role, err error) {
	err = s.changeRole(ctx, actor, home, id, "update", func(ctx context.Context, role Role) error {
		role.Name = *cmp.Or(patch.Name, &role.Name)
		if patch.Permissions != nil {
			role.Permissions = patch.Permissions
		}
		return s.Access.Withdraw(ctx, func(ctx context.Context) error {
			updated, err = s.saveRole(ctx, actor, home, "update", role)
			return err
		})
	})
	return updated, err
}

// DeleteRole removes a custom Role that nobody holds.
func (s *Service) DeleteRole(ctx context.Context, actor access.Actor, home access.Resource, id access.Role) error {
	return s.changeRole(ctx, actor, home, id, "delete", func(ctx context.Context, _ Role) error {
		holder, err := db.Get(ctx, s.DB, nil, db.Column[string],
			`SELECT name FROM access_bindings JOIN principals ON principals.id = subject_id WHERE role_id = ? LIMIT 1`, id)
		switch {
		case err != nil:
			return err
		case holder != "":
			return fault.New(fault.ResourceConflict, "“%s” still holds this Role. Take it from everyone first", holder)
		}
		return s.DB.Exec(ctx, `DELETE FROM roles WHERE id = ?`, id)
	})
}

func (s *Service) changeRole(ctx context.Context, actor access.Actor, home access.Resource, id access.Role, action string, write func(context.Context, Role) error) error {
	return s.Access.Change(ctx, actor, access.Administer, home, func(ctx context.Context) error {
		role, err := s.findRole(ctx, home, id)
		if err != nil {
			return err
		}
		audit.Describe(ctx, action, "")
		audit.Concerning(ctx, "role", string(id), role.Name)
		switch {
		case role.BuiltIn:
			return fault.New(fault.ResourceConflict, "A built-in Role cannot be changed. Create a Role of your own instead")
		case role.NamespaceID != home.NamespaceID:
			return fault.New(fault.ResourceConflict, "This Role belongs to the Installation, so it can be changed only there")
		}
		if err := s.Access.RequireHeld(ctx, actor, home, role.Permissions); err != nil {
			return err
		}
		return write(ctx, role)
	})
}

func (s *Service) saveRole(ctx context.Context, actor access.Actor, home access.Resource, action string, role Role) (Role, error) {
	taken, err := db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT 1 FROM roles WHERE name_key = :name AND id <> :id AND coalesce(namespace_id, :namespace) = :namespace`,
		inHome(home), sql.Named("name", naming.Key(role.Name)), sql.Named("id", role.ID))
	if taken {
		err = naming.Taken("Role", role.Name)
	}
	if err := fault.Join(role.check(home), err); err != nil {
		return Role{}, err
	}
	role.Permissions = inOrder(slices.Clone(role.Permissions))
	if err := s.Access.RequireHeld(ctx, actor, home, role.Permissions); err != nil {
		return Role{}, err
	}
	audit.Describe(ctx, action, spell(role.Permissions))
	audit.Concerning(ctx, "role", string(role.ID), role.Name)
	err = s.DB.Exec(ctx, `
		INSERT INTO roles (id, namespace_id, name, name_key) VALUES (?1, nullif(?2, ''), ?3, ?4)
		ON CONFLICT (id) DO UPDATE SET name = ?3, name_key = ?4`, role.ID, role.NamespaceID, role.Name, naming.Key(role.Name))
	if err != nil {
		return Role{}, err
	}
	if err := s.DB.Exec(ctx, `DELETE FROM role_permissions WHERE role_id = ?`, role.ID); err != nil {
		return Role{}, err
	}
	return role, s.DB.Exec(ctx, `
		INSERT INTO role_permissions (role_id, action, resource_kind)
		SELECT ?, value ->> 'action', value ->> 'resourceKind' FROM json_each(?)`, role.ID, db.JSON(role.Permissions))
}

func spell(permissions access.Permissions) string {
	words := make([]string, len(permissions))
	for i, p := range permissions {
		words[i] = string(p.Action) + " " + string(p.Kind)
	}
	return strings.Join(words, ", ")
}

func (s *Service) findRole(ctx context.Context, home access.Resource, id access.Role) (Role, error) {
	return db.Get(ctx, s.DB, access.Missing("role"), scanRole, selectRoles+` AND id = :id`, inHome(home), sql.Named("id", id))
}

func scanRole(row db.Row) (r Role, err error) {
	err = row.Scan(&r.ID, &r.NamespaceID, &r.Name, &r.BuiltIn, db.JSON(&r.Permissions), &r.order)
	r.Permissions = inOrder(r.Permissions)
	return r, err
}
