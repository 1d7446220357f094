package access

import (
	"context"
	"fmt"
	"log/slog"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/live"
)

// ErrAnonymous is the refusal for a caller who has not said who they are.
var ErrAnonymous error = fault.New(fault.Unauthenticated, "Sign in, or send an API key in the x-api-key header")

// Control answers permission questions and audits their outcomes.
type Control struct {
	db          *db.DB
	log         *slog.Logger
	withdrawals live.Hub
}

// New returns a Control over the bindings in database.
func New(database *db.DB, log *slog.Logger) *Control { return &Control{db: database, log: log} }

// Allows reports whether actor may act on target. It records nothing, so it
// suits deciding what to show; an operation uses Require or Change.
func (c *Control) Allows(ctx context.Context, actor Actor, action Action, target Resource) (bool, error) {
	verdict, err := c.decide(ctx, actor, action, target)
	return verdict.allowed, err
}

// Require returns nil if actor may act on target. A refusal is audited, and
// reads the same whether or not the target exists. A caller who would have been
// allowed learns that a Namespace is missing.
func (c *Control) Require(ctx context.Context, actor Actor, action Action, target Resource) error {
	verdict, err := c.decide(ctx, actor, action, target)
	if err != nil {
		return err
	}
	return c.enforce(ctx, verdict, actor, action, target)
}

// Foresee returns the refusal that [Control.Require] would, and records nothing.
// It suits a preview.
func (c *Control) Foresee(ctx context.Context, actor Actor, action Action, target Resource) error {
	if allowed, err := c.Allows(ctx, actor, action, target); err != nil || allowed {
		return err
	}
	return lacking(action, target)
}

func lacking(action Action, target Resource) error {
	return fault.New(fault.Forbidden, "You need %s. %s can give it to you", Permission{action, target.Kind}, granterOf(action, target))
}

type verdict struct{ allowed, namespaceExists bool }

func scanVerdict(row db.Row) (v verdict, err error) {
	err = row.Scan(&v.allowed, &v.namespaceExists)
	return v, err
}

// Both IDs of a target are the caller's word, so a binding counts only in its own Namespace.
const heldOnTarget = `
	SELECT action, resource_kind FROM permissions
	WHERE actor_id = ?1 AND scope_id IN ('installation', ?2, ?3) AND coalesce(namespace_id, ?2) = ?2
	UNION ALL
	SELECT action, resource_kind FROM resource_parts CROSS JOIN permissions ON scope_id = whole_id
	WHERE part_id = ?3 AND actor_id = ?1 AND namespace_id = ?2`

func (c *Control) decide(ctx context.Context, actor Actor, action Action, target Resource) (verdict, error) {
	v, err := db.Get(ctx, c.db.Reusing(), nil, scanVerdict, `
		SELECT EXISTS (SELECT 1 FROM (`+heldOnTarget+`) WHERE action = ?4 AND resource_kind = ?5),
		       ?6 OR EXISTS (SELECT 1 FROM namespaces WHERE id = ?2)`,
		actor.ID, target.NamespaceID, target.ID, action, target.Kind, Permission{action, target.Kind}.outsideNamespaces())
	if err != nil {
		return verdict{}, fmt.Errorf("check access: %w", err)
	}
	return v, nil
}

func (c *Control) enforce(ctx context.Context, v verdict, actor Actor, action Action, target Resource) error {
	switch {
	case actor.ID == "":
		return ErrAnonymous
	case !v.allowed:
		c.recordRefusal(ctx, event(actor, action, target), "Lacks "+Permission{action, target.Kind}.String())
		return lacking(action, target)
	case !v.namespaceExists:
		return Missing(KindNamespace)
	}
	return nil
}

// Missing is the answer for an allowed caller whose target does not exist.
func Missing(kind Kind) error {
	return fault.New(fault.NotFound, "There is no such %s. It may have been deleted", kind.Label())
}

func granterOf(action Action, target Resource) string {
	switch {
	case Permission{action, target.Kind}.outsideNamespaces():
		return "An Installation admin"
	case target.Kind == KindAgent && target.ID != "" && action != Create:
		return "The Agent's Owner or a Namespace admin"
	default:
		return "A Namespace admin"
	}
}
