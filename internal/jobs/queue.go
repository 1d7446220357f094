package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"berth/internal/audit"
	"berth/internal/db"
)

const (
	maxWorkers    = 64
	waitingQueue  = "waiting"
	outboundQueue = "outbound"
	// With the worker's back-off, a job keeps trying for about a day.
	maxAttempts = 1440
	// shutdownGrace is short because an interrupted job loses nothing.
	shutdownGrace = 250 * time.Millisecond
)

// Queue stores jobs in the database and, once started, runs them.
type Queue struct {
	db     *db.DB
	client *river.Client[*sql.Tx]
	worker *worker
	// queues holds the queue of each kind that is not in the default one.
	queues map[Kind]string
}

// New prepares the queue's tables. Register every handler before Start.
func New(ctx context.Context, database *db.DB, log *slog.Logger) (*Queue, error) {
	driver := riversqlite.New(database.Writer())
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, fmt.Errorf("migrate the job queue: %w", err)
	}

	q := &Queue{db: database, worker: &worker{log: log, handlers: map[Kind]Handler{}}, queues: map[Kind]string{}}
	workers := river.NewWorkers()
	river.AddWorker(workers, q.worker)
	q.client, err = river.NewClient(driver, &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: maxWorkers}, waitingQueue: {MaxWorkers: maxWorkers}, outboundQueue: {MaxWorkers: maxWorkers},
		},
		FetchCooldown:   10 * time.Millisecond,
		JobTimeout:      -1, // Handlers bound each of their own waits.
		MaxAttempts:     maxAttempts,
		SoftStopTimeout: shutdownGrace,
		Logger:          slog.New(errorsOnly{log.Handler()}),
	})
	return q, err
}

// Handle sets the handler for a kind of job.
func (q *Queue) Handle(kind Kind, handler Handler) { q.worker.handlers[kind] = handler }

// HandleWaiting is [Queue.Handle] for a job that waits on other jobs. It has
// workers of its own, so that it cannot use up theirs.
func (q *Queue) HandleWaiting(kind Kind, handler Handler) {
	q.Handle(kind, handler)
	q.queues[kind] = waitingQueue
}

// HandleOutbound is [Queue.Handle] for a job that waits on somebody else's server.
// These too have workers of their own.
func (q *Queue) HandleOutbound(kind Kind, handler Handler) {
	q.Handle(kind, handler)
	q.queues[kind] = outboundQueue
}

// Every runs chore after Start and then at each interval.
func (q *Queue) Every(interval time.Duration, kind Kind, chore func(context.Context) error) {
	q.Handle(kind, func(ctx context.Context, _ string) error { return chore(ctx) })
	q.client.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(interval), func() (river.JobArgs, *river.InsertOpts) {
		// The next run is the retry.
		return args{Work: kind, Subject: string(kind)}, &river.InsertOpts{MaxAttempts: 1}
	}, &river.PeriodicJobOpts{RunOnStart: true}))
}

// Enqueue adds a job, which commits or rolls back with ctx's transaction.
func (q *Queue) Enqueue(ctx context.Context, kind Kind, subject string) error {
	return q.db.Write(ctx, func(ctx context.Context) error {
		_, err := q.client.InsertTx(ctx, db.Tx(ctx), args{kind, subject, audit.RequestID(ctx)}, &river.InsertOpts{Queue: q.queues[kind]})
		return err
	})
}

// Subjects returns those that have a job waiting or running.
func (q *Queue) Subjects(ctx context.Context) (map[string]bool, error) {
	subjects, err := db.All(ctx, q.db, db.Column[string], `SELECT args ->> 'subject' FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled')`)
	set := map[string]bool{}
	for _, subject := range subjects {
		set[subject] = true
	}
	return set, err
}

// Interrupt makes the subject's running job start over once ctx's transaction
// has committed, so that it sees what that changed.
func (q *Queue) Interrupt(ctx context.Context, subject string) {
	db.AfterCommit(ctx, func() {
		if cancel, running := q.worker.cancels.Load(subject); running {
			cancel.(context.CancelFunc)()
		}
	})
}

// Start runs jobs until Stop. The caller must be the only server on this
// database: jobs still marked as running are taken to have died with the last.
func (q *Queue) Start(ctx context.Context) error {
	// River would wait an hour to rescue them, and for a leader to retry the rest.
	if err := q.db.Exec(ctx, `UPDATE river_job SET state = 'available' WHERE state IN ('running', 'retryable')`); err != nil {
		return fmt.Errorf("recover jobs: %w", err)
	}
	return q.client.Start(context.WithoutCancel(ctx))
}

// Stop claims no more jobs, interrupts the running ones and waits for them.
func (q *Queue) Stop(ctx context.Context) error { return q.client.Stop(ctx) }

// errorsOnly keeps River's routine reports out of the log.
type errorsOnly struct{ slog.Handler }

func (errorsOnly) Enabled(_ context.Context, level slog.Level) bool { return level > slog.LevelWarn }
