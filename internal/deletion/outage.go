package deletion

import (
	"context"
	"errors"

	"berth/internal/fault"
	"berth/internal/jobs"
	"berth/internal/outage"
)

// outlastingOutages also tells whoever waits for the job that it has stalled.
func (s *Service) outlastingOutages(job jobs.Handler) jobs.Handler {
	patient := outage.Outlasting(s.Driver, s.Log, func(ctx context.Context, subject string) error {
		s.stalled.Delete(subject)
		err := job(ctx, subject)
		if outage.Is(err) {
			s.stalled.Store(subject, err)
			s.Agents.Changes.Notify(subject)
		}
		return err
	})
	return func(ctx context.Context, subject string) error {
		defer s.stalled.Delete(subject)
		return patient(ctx, subject)
	}
}

// isInterruption reports whether err is no fault of the step that it ended.
func isInterruption(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || outage.Is(err) || errors.Is(err, errOvertaken))
}

// worded keeps an operation from ending in a general failure. What goes wrong
// elsewhere than in the database has its own words, or a step that reports it.
func worded(err *error) {
	if fault.Is(*err, fault.Internal) && !errors.Is(*err, context.Canceled) && !errors.Is(*err, context.DeadlineExceeded) {
		*err = fault.New(fault.DependencyUnavailable,
			"Berth could not use its database. A deletion that has begun goes on once it can; ask again in a moment").Because(*err)
	}
}
