package db

import (
	"context"
	"sync"
	"time"
)

// CheckpointEvery copies the write-ahead log into the database in the background,
// until stop is called. Left to SQLite, that work falls to whichever commit
// finds the log full, and every other write waits for it.
func (d *DB) CheckpointEvery(ctx context.Context, interval time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(interval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				// After a failure the log still holds everything, and a commit will copy it.
				_, _ = d.reader.ExecContext(context.WithoutCancel(ctx), `PRAGMA wal_checkpoint(PASSIVE)`)
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
