package db

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// maxReused bounds the results that are kept for one state of the database.
const maxReused = 256

// results holds what queries returned while the database stayed as it was.
type results struct {
	// version is SQLite's data_version, which changes with every commit by any
	// other connection, in this process or another.
	version int64
	byQuery sync.Map
	count   atomic.Int32
}

type resultsKey struct{}

type queryKey struct {
	text string
	args [8]any
}

// watcher keeps one connection to itself, because each counts versions its own way.
type watcher struct {
	conn    *sql.Conn
	version *sql.Stmt

	mu     sync.Mutex
	latest *results
}

func newWatcher(ctx context.Context, reader *pool) (*watcher, error) {
	conn, err := reader.Conn(ctx)
	if err != nil {
		return nil, err
	}
	version, err := conn.PrepareContext(ctx, `PRAGMA data_version`)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &watcher{conn: conn, version: version}, nil
}

// Reading returns a context for a short request that changes nothing. Within
// it, a query through [DB.Reusing] may be answered with the result of an equal
// query, provided that nothing was committed between that one and this call.
func (d *DB) Reading(ctx context.Context) (context.Context, error) {
	w := d.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	version, err := Column[int64](w.version.QueryRowContext(context.WithoutCancel(ctx)))
	if err != nil {
		return nil, err
	}
	if w.latest == nil || w.latest.version != version {
		w.latest = &results{version: version}
	}
	return context.WithValue(ctx, resultsKey{}, w.latest), nil
}

// Reusing returns the database for a query that every page asks. It takes up
// to eight comparable arguments, its scan must depend on the row alone, and its
// result must be small and hold nothing that callers change.
func (d *DB) Reusing() *DB {
	reusing := *d
	reusing.reuses = true
	return &reusing
}

// reuse returns an earlier result of the query if ctx allows that, or else runs it.
func reuse[T any](ctx context.Context, query string, args []any, run func() ([]T, error)) ([]T, error) {
	kept, _ := ctx.Value(resultsKey{}).(*results)
	if kept == nil || current(ctx) != nil {
		return run()
	}
	key := queryKey{text: query}
	copy(key.args[:len(args)], args)
	if found, ok := kept.byQuery.Load(key); ok {
		return slices.Clone(found.([]T)), nil
	}
	rows, err := run()
	if err == nil && kept.count.Add(1) <= maxReused {
		kept.byQuery.Store(key, slices.Clone(rows))
	}
	return rows, err
}
