// Package jobs runs durable background work.
//
// A job is only a kind and a subject, such as an Agent's ID. Its handler reads
// what should be from the database and closes the difference, so a job can be
// interrupted, repeated or run late without harm. Jobs for one subject run one
// at a time.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"berth/internal/audit"
	"berth/internal/keyed"
)

// Kind names a type of work. It is stored, so it never changes.
type Kind string

// Handler does one job. An error means that it should be tried again later.
type Handler func(ctx context.Context, subject string) error

// After is what a handler returns to be run again later, holding no worker meanwhile.
func After(wait time.Duration) error { return river.JobSnooze(max(wait, 0)) }

type args struct {
	Work      Kind   `json:"work"`
	Subject   string `json:"subject"`
	RequestID string `json:"requestId"`
}

func (args) Kind() string { return "berth" }

// worker hands each job to the handler for its kind.
type worker struct {
	river.WorkerDefaults[args]
	log      *slog.Logger
	handlers map[Kind]Handler
	subjects keyed.Mutex
	// cancels holds the context.CancelFunc of each subject's running job.
	cancels sync.Map
}

func (w *worker) Work(ctx context.Context, job *river.Job[args]) error {
	handler, known := w.handlers[job.Args.Work]
	if !known {
		return fmt.Errorf("no handler for %q", job.Args.Work)
	}
	ctx, cancel := context.WithCancel(audit.WithRequestID(ctx, job.Args.RequestID))
	defer cancel()

	unlock, err := w.subjects.Lock(ctx, job.Args.Subject)
	if err == nil {
		defer unlock()
		w.cancels.Store(job.Args.Subject, cancel)
		defer w.cancels.Delete(job.Args.Subject)
		err = handler(ctx, job.Args.Subject)
	}
	switch _, isPutOff := errors.AsType[*river.JobSnoozeError](err); {
	case err == nil || isPutOff:
		return err
	case errors.Is(ctx.Err(), context.Canceled):
		// An interruption is not a failed attempt.
		return river.JobSnooze(0)
	default:
		w.log.ErrorContext(ctx, "job failed", "kind", job.Args.Work, "subject", job.Args.Subject, "attempt", job.Attempt, "error", err)
		return err
	}
}

// NextRetry doubles the wait after each attempt, up to a minute.
func (*worker) NextRetry(job *river.Job[args]) time.Time {
	return time.Now().Add(min(time.Second<<min(job.Attempt-1, 6), time.Minute))
}
