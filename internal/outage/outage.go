// Package outage has the one rule for a job that finds the database or the cluster
// away: that is no failure of its work, so it waits and then starts over.
package outage

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/jobs"
)

const (
	// The pauses before a job starts over.
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
	// driverPoll is short, because a driver knows that it is out of touch without a request.
	driverPoll = 250 * time.Millisecond
)

// Is reports whether err comes from an outage of the database or the cluster.
func Is(err error) bool { return db.IsOutage(err) || errors.Is(err, compute.ErrUnreachable) }

// Outlasting makes a job wait by itself for an outage to end. The queue could not
// try it again, since it keeps its jobs in that database.
func Outlasting(driver compute.Driver, log *slog.Logger, job jobs.Handler) jobs.Handler {
	return func(ctx context.Context, subject string) error {
		for pause := firstPause; ; pause = min(2*pause, longestPause) {
			err := job(ctx, subject)
			if !Is(err) {
				return err
			}
			log.ErrorContext(ctx, "job waits for an outage to end", "subject", subject, "error", err)
			sleep(ctx, pause)
			for ctx.Err() == nil && errors.Is(err, compute.ErrUnreachable) {
				if err = driver.Prepare(ctx, nil); err != nil {
					sleep(ctx, driverPoll)
				}
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}
