package access

import (
	"cmp"
	"context"

	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// Change authorizes, runs write and audits it, all in one transaction. If write
// refuses, that is audited instead.
func (c *Control) Change(ctx context.Context, actor Actor, action Action, target Resource, write func(context.Context) error) error {
	return c.db.Write(ctx, func(ctx context.Context) (err error) {
		if err := c.Require(ctx, actor, action, target); err != nil {
			return err
		}
		// A deleted thing has a name only before, and a new one only after.
		record := event(actor, action, target)
		if record.TargetName, err = c.NameOf(ctx, target); err != nil {
			return err
		}
		if err := write(audit.Pending(ctx, &record)); err != nil {
			// A lacking permission has its own record, and Cleanup expects to be refused.
			if fault.Ignore(err, fault.Internal, fault.Forbidden, fault.NotFound) != nil && actor != Cleanup {
				c.recordRefusal(ctx, record, string(fault.From(err).Code))
			}
			return err
		}
		after, err := c.NameOf(ctx, targetOf(record))
		if err != nil {
			return err
		}
		record.TargetName, record.Outcome = cmp.Or(after, record.TargetName), audit.Succeeded
		return audit.Record(ctx, c.db, record)
	})
}

// NameOf returns a resource's name, or nothing if there is no such resource.
// It is for operations that have authorized knowing that.
func (c *Control) NameOf(ctx context.Context, r Resource) (string, error) {
	return db.Get(ctx, c.db, nil, db.Column[string],
		`SELECT name FROM resource_names WHERE id = ?1 AND kind = ?2 AND ?3 IN (namespace_id, '')`, r.ID, r.Kind, r.NamespaceID)
}

// recordRefusal writes after ctx's transaction, which the refusal will roll back.
func (c *Control) recordRefusal(ctx context.Context, record audit.Event, reason string) {
	db.Afterwards(ctx, func(ctx context.Context) {
		name, err := c.NameOf(ctx, targetOf(record))
		if err == nil {
			record.TargetName, record.Outcome, record.Detail = cmp.Or(name, record.TargetName), audit.Refused, reason
			err = audit.Record(ctx, c.db, record)
		}
		if err != nil {
			c.log.ErrorContext(ctx, "refusal not audited", "error", err)
		}
	})
}

// event cuts the target's IDs short, since a refused caller can send any text as one.
func event(actor Actor, action Action, target Resource) audit.Event {
	return audit.Event{
		ActorID: actor.ID, ActorName: actor.Name, Action: string(action), TargetKind: string(target.Kind),
		NamespaceID: naming.Shorten(target.NamespaceID, naming.MaxLength), TargetID: naming.Shorten(target.ID, naming.MaxLength),
	}
}

func targetOf(record audit.Event) Resource {
	return Resource{Kind(record.TargetKind), record.NamespaceID, record.TargetID}
}
