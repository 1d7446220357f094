package access

import (
	"context"
	"slices"

	"berth/internal/db"
	"berth/internal/fault"
)

// The rules in this file hold even for someone who may administer.

// RequireHeld keeps actor from giving, or taking, more than it holds on scope.
func (c *Control) RequireHeld(ctx context.Context, actor Actor, scope Resource, wanted Permissions) error {
	held, err := c.Held(ctx, actor, scope)
	if err != nil {
		return err
	}
	for _, p := range wanted.On(scope.Kind) {
		if !slices.Contains(held, p) {
			c.recordRefusal(ctx, event(actor, Administer, scope), "Lacks "+p.String())
			return fault.New(fault.Forbidden, "That involves %s, which you do not hold yourself. %s can give it to you", p, granterOf(p.Action, scope))
		}
	}
	return nil
}

// RequireOutranks returns nil if actor holds all that a principal does. It
// guards whatever would let actor act as that principal, such as a new key.
func (c *Control) RequireOutranks(ctx context.Context, actor Actor, principalID string) error {
	type holding struct {
		scope       Resource
		permissions Permissions
	}
	// Not from the permissions view: a disabled person's Roles count too.
	holdings, err := db.All(ctx, c.db, func(row db.Row) (h holding, err error) {
		err = row.Scan(&h.scope.Kind, &h.scope.NamespaceID, &h.scope.ID, db.JSON(&h.permissions))
		return h, err
	}, `SELECT scope_kind, coalesce(namespace_id, ''), scope_id, `+PermissionsOf("binding.role_id")+`
		FROM memberships JOIN access_bindings AS binding USING (subject_id) WHERE member_id = ?`, principalID)
	if err != nil {
		return err
	}
	everywhere, err := c.Held(ctx, actor, Installation())
	if err != nil {
		return err
	}
	for _, h := range holdings {
		// This spares an administrator a query for each Agent that the principal owns.
		if beyond := slices.DeleteFunc(h.permissions, func(p Permission) bool { return slices.Contains(everywhere, p) }); len(beyond) > 0 {
			if err := c.RequireHeld(ctx, actor, h.scope, beyond); err != nil {
				return err
			}
		}
	}
	return nil
}

// PermissionsOf is an SQL expression for the [Permissions], as JSON, of the Role
// whose ID is in idColumn.
func PermissionsOf(idColumn string) string {
	return `(SELECT json_group_array(json_object('action', action, 'resourceKind', resource_kind)) FROM role_permissions AS listed WHERE listed.role_id = ` + idColumn + `)`
}

// Withdraw runs a change that takes access away, inside ctx's transaction. It
// refuses one that removes the last administrator, and makes whatever is still
// open check its access again.
func (c *Control) Withdraw(ctx context.Context, change func(context.Context) error) error {
	before, err := c.administration(ctx)
	if err != nil {
		return err
	}
	if err := change(ctx); err != nil {
		return err
	}
	after, err := c.administration(ctx)
	if err != nil {
		return err
	}
	if after < before {
		return fault.New(fault.ResourceConflict, "This is the last Installation admin. Give that Role to another person first")
	}
	db.AfterCommit(ctx, func() { c.withdrawals.Notify("") })
	return nil
}

// administration ranks the surest administrator that there is. A group does not
// count, since its members are decided elsewhere.
func (c *Control) administration(ctx context.Context) (rank int, err error) {
	return db.Get(ctx, c.db, nil, db.Column[int], `
		SELECT coalesce(max(CASE WHEN signed_in_at NOT NULL THEN 3 WHEN kind = 'person' THEN 2 WHEN kind = 'service' THEN 1 END), 0)
		FROM access_bindings JOIN principals ON principals.id = subject_id LEFT JOIN people ON people.id = subject_id
		WHERE scope_id = 'installation' AND role_id = ? AND NOT disabled`, InstallationAdmin)
}
