package deletion

import (
	"context"
	"errors"
	"time"

	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/jobs"
)

// The waits between a job's attempts during an outage.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
)

func isOutage(err error) bool { return db.IsOutage(err) || errors.Is(err, compute.ErrUnreachable) }

// outlastingOutages makes a job wait by itself for the database or the cluster.
// The queue could not try it again, since it keeps its jobs in that database.
func (s *Service) outlastingOutages(job jobs.Handler) jobs.Handler {
	return func(ctx context.Context, subject string) error {
		defer s.stalled.Delete(subject)
		for pause := firstPause; ; pause = min(2*pause, longestPause) {
			err := job(ctx, subject)
			if !isOutage(err) {
				return err
			}
			s.Log.ErrorContext(ctx, "deletion waits for an outage to end", "subject", subject, "error", err)
			s.stalled.Store(subject, err)
			s.Agents.Changes.Notify(subject)
			select {
			case <-time.After(pause):
				s.stalled.Delete(subject)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// isInterruption reports whether err is no fault of the step that it ended.
func isInterruption(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || isOutage(err) || errors.Is(err, errOvertaken))
}

// worded keeps an operation from ending in a general failure. What goes wrong
// elsewhere than in the database has its own words, or a step that reports it.
func worded(err *error) {
	if fault.Is(*err, fault.Internal) && !errors.Is(*err, context.Canceled) && !errors.Is(*err, context.DeadlineExceeded) {
		*err = fault.New(fault.DependencyUnavailable,
			"Berth could not use its database. A deletion that has begun goes on once it can; ask again in a moment").Because(*err)
	}
}
