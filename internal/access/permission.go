package access

import (
	"context"
	"fmt"
	"slices"

	"berth/internal/db"
)

// Permission is one action on one kind of resource.
type Permission struct {
	Action Action `json:"action"`
	Kind   Kind   `json:"resourceKind"`
}

func (p Permission) String() string {
	return fmt.Sprintf("the %s permission “%s”", p.Kind.Label(), p.Action)
}

// outsideNamespaces reports whether p concerns the Installation alone.
func (p Permission) outsideNamespaces() bool {
	return p.Kind == KindInstallation || p == Permission{Create, KindNamespace}
}

// Permissions is what a Role lists, or what an actor holds.
type Permissions []Permission

// Has reports whether the list has that action on that kind.
func (ps Permissions) Has(action Action, kind Kind) bool {
	return slices.Contains(ps, Permission{action, kind})
}

// On keeps those that have an effect when they are given on a resource of the kind scope.
func (ps Permissions) On(scope Kind) Permissions {
	return slices.DeleteFunc(slices.Clone(ps), scope.ignores)
}

func (k Kind) ignores(p Permission) bool {
	switch k {
	case KindInstallation:
		return false
	case KindNamespace:
		return p.outsideNamespaces()
	default:
		isPart := k == KindAgent && p.Kind == KindConfiguration
		return p.Action == Create || p.Kind != k && !isPart
	}
}

// Held returns what actor may do to target and to what it holds. Like
// [Control.Allows] it records nothing.
func (c *Control) Held(ctx context.Context, actor Actor, target Resource) (Permissions, error) {
	held, err := db.All(ctx, c.db.Reusing(), scanPermission, `SELECT DISTINCT * FROM (`+heldOnTarget+`)`, actor.ID, target.NamespaceID, target.ID)
	if err != nil {
		return nil, fmt.Errorf("check access: %w", err)
	}
	return slices.DeleteFunc(held, target.Kind.ignores), nil
}

func scanPermission(row db.Row) (p Permission, err error) {
	err = row.Scan((*string)(&p.Action), (*string)(&p.Kind))
	return p, err
}
