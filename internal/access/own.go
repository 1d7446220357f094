package access

import (
	"context"

	"berth/internal/audit"
	"berth/internal/fault"
)

// ChangeOwn is [Control.Change] for an Agent's principal at work on its own Agent,
// on which it holds no Role. The caller has checked that it is that principal.
func (c *Control) ChangeOwn(ctx context.Context, self Actor, action Action, target Resource, write func(context.Context) error) error {
	return c.db.Write(ctx, func(ctx context.Context) error {
		record := event(self, action, target)
		record.TargetName, record.Outcome = self.Name, audit.Succeeded
		err := write(audit.Pending(ctx, &record))
		if err == nil {
			return audit.Record(ctx, c.db, record)
		}
		if fault.Ignore(err, fault.Internal, fault.NotFound) != nil {
			c.recordRefusal(ctx, record, string(fault.From(err).Code))
		}
		return err
	})
}
