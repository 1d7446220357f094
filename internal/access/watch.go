package access

import (
	"context"
	"time"
)

// RecheckInterval is how long something open can outlast a session or a key
// that has simply expired.
const RecheckInterval = 15 * time.Second

// Withdrawals returns a channel that is signalled whenever anyone loses access.
func (c *Control) Withdrawals() (withdrawn <-chan struct{}, stop func()) {
	return c.withdrawals.Watch("")
}

// While returns a context for a long request. It ends once permitted fails,
// with that failure as its [context.Cause].
func (c *Control) While(ctx context.Context, permitted func(context.Context) error) (_ context.Context, stop func()) {
	ctx, end := context.WithCancelCause(ctx)
	withdrawn, unwatch := c.Withdrawals()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer unwatch()
		for ctx.Err() == nil {
			if err := permitted(ctx); err != nil {
				end(err)
			}
			select {
			case <-withdrawn:
			case <-time.After(RecheckInterval):
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() {
		end(nil)
		<-done
	}
}
