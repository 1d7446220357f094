// Package db opens Berth's SQLite database and runs its transactions.
//
// There is one write connection and a pool of readers. A transaction travels
// in the context: an operation called inside [DB.Write] joins it. That is how
// a change, its audit record, its job and its journal entry commit together
// although different packages write them.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// DB is an open database, safe for concurrent use.
type DB struct {
	writer, reader *pool
	watcher        *watcher
	reuses         bool
}

const commonOptions = "_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&_time_format=sqlite&_timezone=UTC"

// Open opens or creates the database at the absolute path and migrates it. It
// refuses one that a later version of Berth has migrated.
func Open(ctx context.Context, path string) (*DB, error) {
	if err := registerFunctions(); err != nil {
		return nil, err
	}
	// Deferred transactions that read and then write fail with SQLITE_BUSY
	// whatever the timeout, so the writer takes its lock at once.
	writer, err := openPool(path, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=secure_delete(1)", 1)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, writer.DB); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), writer.Close())
	}
	reader, err := openPool(path, "_pragma=query_only(1)", 1+min(2*runtime.GOMAXPROCS(0), 8))
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	watcher, err := newWatcher(ctx, reader)
	if err != nil {
		return nil, errors.Join(err, reader.Close(), writer.Close())
	}
	return &DB{writer: writer, reader: reader, watcher: watcher}, nil
}

// Close waits for running statements and closes every connection.
func (d *DB) Close() error {
	_ = d.watcher.conn.Close() // Fails only if it is closed already.
	return errors.Join(d.reader.Close(), d.writer.Close())
}

// Ping reports whether the database can be read.
func (d *DB) Ping(ctx context.Context) error {
	_, err := Get(ctx, d, nil, Column[int], `SELECT count(*) FROM installation`)
	return err
}

// Writer exposes the write connection to the job queue, which has its own SQL.
func (d *DB) Writer() *sql.DB { return d.writer.DB }

// IfDuplicate returns refusal if err is the breach of a unique constraint, and
// err otherwise. Constraints decide uniqueness, because a check can be raced.
func IfDuplicate(err, refusal error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE {
		return refusal
	}
	return err
}
