package access

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
)

// ErrAnonymous is the refusal for a caller who has not said who they are.
var ErrAnonymous error = fault.New(fault.Unauthenticated, "Sign in, or send an API key in the x-api-key header")

// Control answers permission questions and audits their outcomes.
type Control struct {
	db  *db.DB
	log *slog.Logger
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

// Change authorizes, runs write and audits it, all in one transaction.
func (c *Control) Change(ctx context.Context, actor Actor, action Action, target Resource, write func(context.Context) error) error {
	return c.db.Write(ctx, func(ctx context.Context) error {
		if err := c.Require(ctx, actor, action, target); err != nil {
			return err
		}
		// A deleted thing has a name only before, and a new one only after.
		before, err := c.nameOf(ctx, target)
		if err != nil {
			return err
		}
		if err := write(ctx); err != nil {
			return err
		}
		after, err := c.nameOf(ctx, target)
		if err != nil {
			return err
		}
		return audit.Record(ctx, c.db, event(actor, action, target, cmp.Or(after, before), audit.Succeeded))
	})
}

type verdict struct{ allowed, namespaceExists bool }

func scanVerdict(row db.Row) (v verdict, err error) {
	err = row.Scan(&v.allowed, &v.namespaceExists)
	return v, err
}

func (c *Control) decide(ctx context.Context, actor Actor, action Action, target Resource) (verdict, error) {
	// Both IDs are the caller's word, so a binding counts only in its own Namespace.
	v, err := db.Get(ctx, c.db.Reusing(), nil, scanVerdict, `
		SELECT EXISTS (SELECT 1 FROM permissions
		               WHERE subject_id = ?1 AND action = ?2 AND resource_kind = ?3
		                 AND scope_id IN ('installation', ?4, ?5) AND coalesce(namespace_id, ?4) = ?4),
		       ?6 OR EXISTS (SELECT 1 FROM namespaces WHERE id = ?4)`,
		actor.ID, action, target.Kind, target.NamespaceID, target.ID, outsideNamespaces(action, target))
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
		db.Afterwards(ctx, func(ctx context.Context) {
			if err := audit.Record(ctx, c.db, event(actor, action, target, "", audit.Refused)); err != nil {
				c.log.ErrorContext(ctx, "refusal not audited", "error", err)
			}
		})
		return fault.New(fault.Forbidden, "You need the %s permission “%s”. %s can give it to you", target.Kind.Label(), action, granterOf(action, target))
	case !v.namespaceExists:
		return Missing(KindNamespace)
	}
	return nil
}

// Missing is the answer for an allowed caller whose target does not exist.
func Missing(kind Kind) error {
	return fault.New(fault.NotFound, "There is no such %s. It may have been deleted", kind.Label())
}

// outsideNamespaces reports whether an act concerns the Installation alone.
func outsideNamespaces(action Action, target Resource) bool {
	return target.Kind == KindInstallation || target.Kind == KindNamespace && action == Create
}

func granterOf(action Action, target Resource) string {
	switch {
	case outsideNamespaces(action, target):
		return "An Installation admin"
	case target.Kind == KindAgent && target.ID != "":
		return "The Agent's Owner or a Namespace admin"
	default:
		return "A Namespace admin"
	}
}

func (c *Control) nameOf(ctx context.Context, target Resource) (string, error) {
	return db.Get(ctx, c.db, nil, db.Column[string], `SELECT name FROM resource_names WHERE id = ?`, target.ID)
}

func event(actor Actor, action Action, target Resource, name string, outcome audit.Outcome) audit.Event {
	return audit.Event{
		ActorID: actor.ID, ActorName: actor.Name, Action: string(action), Outcome: outcome,
		NamespaceID: target.NamespaceID, TargetKind: string(target.Kind), TargetID: target.ID, TargetName: name,
	}
}
