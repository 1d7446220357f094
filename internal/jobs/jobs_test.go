package jobs_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/jobs"
)

const kind jobs.Kind = "work"

func open(t *testing.T) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "berth.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, database.Close()) })
	return database
}

func newQueue(t *testing.T, database *db.DB) *jobs.Queue {
	t.Helper()
	queue, err := jobs.New(t.Context(), database, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return queue
}

// run is one call of the handler, which returns what it is sent on result.
type run struct {
	subject, requestID string
	result             chan<- error
}

func start(t *testing.T, queue *jobs.Queue) <-chan run {
	t.Helper()
	runs := make(chan run, 16)
	queue.Handle(kind, func(ctx context.Context, subject string) error {
		result := make(chan error, 1)
		runs <- run{subject, audit.RequestID(ctx), result}
		select {
		case err := <-result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	require.NoError(t, queue.Start(t.Context()))
	t.Cleanup(func() { assert.NoError(t, queue.Stop(context.WithoutCancel(t.Context()))) })
	return runs
}

func count(t *testing.T, database *db.DB, where string) int {
	t.Helper()
	n, err := db.Get(t.Context(), database, nil, db.Column[int], `SELECT count(*) FROM river_job WHERE `+where)
	require.NoError(t, err)
	return n
}

func TestAJobExistsOnlyIfItsTransactionCommitsAndKeepsItsRequestID(t *testing.T) {
	t.Parallel()
	database := open(t)
	queue := newQueue(t, database)
	runs := start(t, queue)

	require.Error(t, database.Write(t.Context(), func(ctx context.Context) error {
		return errors.Join(queue.Enqueue(ctx, kind, "abandoned"), errors.New("a later part failed"))
	}))
	require.NoError(t, queue.Enqueue(audit.WithRequestID(t.Context(), "req_1"), kind, "kept"))

	got := <-runs
	got.result <- nil
	assert.Equal(t, "kept", got.subject)
	assert.Equal(t, "req_1", got.requestID)
	assert.Equal(t, 1, count(t, database, `true`))
}

func TestJobsForOneSubjectTakeTurnsWhileOthersRun(t *testing.T) {
	t.Parallel()
	queue := newQueue(t, open(t))
	runs := start(t, queue)
	require.NoError(t, queue.Enqueue(t.Context(), kind, "busy"))
	first := <-runs

	require.NoError(t, queue.Enqueue(t.Context(), kind, "busy"))
	require.NoError(t, queue.Enqueue(t.Context(), kind, "other"))

	other := <-runs
	assert.Equal(t, "other", other.subject)
	assert.Empty(t, runs)
	first.result <- nil
	second := <-runs
	assert.Equal(t, "busy", second.subject)
	second.result <- nil
	other.result <- nil
}

func TestAnInterruptedJobStartsOverAndAFailedOneIsRetried(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the queue's back-off")
	}
	t.Parallel()
	database := open(t)
	queue := newQueue(t, database)
	runs := start(t, queue)
	require.NoError(t, queue.Enqueue(t.Context(), kind, "agent"))
	<-runs

	queue.Interrupt(t.Context(), "agent")
	again := <-runs
	assert.Equal(t, 1, count(t, database, `attempt = 1`), "an interruption is not an attempt")

	again.result <- errors.New("not yet")
	retry := <-runs
	assert.Equal(t, 1, count(t, database, `attempt = 2`))
	retry.result <- nil
}

func TestAJobGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"available", "running", "retryable"} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			database := open(t)
			first := newQueue(t, database)
			runs := start(t, first)
			require.NoError(t, first.Enqueue(t.Context(), kind, "agent"))
			<-runs
			require.NoError(t, first.Stop(t.Context()))
			require.Equal(t, 1, count(t, database, `state = 'available'`))
			// A server that was killed would have left it otherwise.
			require.NoError(t, database.Exec(t.Context(), `UPDATE river_job SET state = ?, attempt = max_attempts`, state))

			resumed := <-start(t, newQueue(t, database))

			resumed.result <- nil
			assert.Equal(t, "agent", resumed.subject)
		})
	}
}

func TestAChoreRunsAtStart(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the queue to elect its leader")
	}
	t.Parallel()
	queue := newQueue(t, open(t))
	ran := make(chan struct{})
	var times atomic.Int32
	queue.Every(time.Hour, "chore", func(context.Context) error {
		times.Add(1)
		close(ran)
		return nil
	})

	start(t, queue)

	<-ran
	require.NoError(t, queue.Stop(t.Context()))
	assert.EqualValues(t, 1, times.Load())
}

func TestAChoreRunsAgainAfterItsIntervalThoughItFailed(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the queue to elect its leader")
	}
	t.Parallel()
	database := open(t)
	queue := newQueue(t, database)
	queue.Every(50*time.Millisecond, "chore", func(context.Context) error { return errors.New("not yet") })

	start(t, queue)

	require.Eventually(t, func() bool { return count(t, database, `state = 'discarded' AND attempt = 1`) >= 2 }, time.Minute, 10*time.Millisecond)
}
