package apptest

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/db"
	"berth/internal/installation"
	"berth/internal/jobs"
	"berth/internal/naming"
)

// migrated is an empty database. Migrating takes longer than most tests, so a
// test binary does it once.
var migrated = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "apptest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, path := context.Background(), filepath.Join(dir, installation.DatabaseFile)
	database, err := db.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	_, err = jobs.New(ctx, database, slog.New(slog.DiscardHandler))
	if err := errors.Join(err, database.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

func newDataDir(tb testing.TB) string {
	tb.Helper()
	database, err := migrated()
	require.NoError(tb, err)
	dir := tb.TempDir()
	require.NoError(tb, os.WriteFile(filepath.Join(dir, installation.DatabaseFile), database, 0o600))
	return dir
}

// Count returns the number of rows in from, which is a table and any WHERE clause.
func (b *Berth) Count(from string, args ...any) int {
	b.tb.Helper()
	count, err := db.Get(b.tb.Context(), b.DB, nil, db.Column[int], `SELECT count(*) FROM `+from, args...)
	require.NoError(b.tb, err)
	return count
}

func (b *Berth) column(query string) []string {
	b.tb.Helper()
	values, err := db.All(b.tb.Context(), b.DB, db.Column[string], query)
	require.NoError(b.tb, err)
	return values
}

// Exec changes the database behind Berth's back.
func (b *Berth) Exec(statement string, args ...any) {
	b.tb.Helper()
	require.NoError(b.tb, b.DB.Exec(b.tb.Context(), statement, args...))
}

// Trigger makes SQLite run body at each event, such as "AFTER INSERT ON agents",
// until remove is called.
func (b *Berth) Trigger(event, body string) (remove func()) {
	b.tb.Helper()
	name := `"` + naming.NewID("fault") + `"`
	b.Exec(`CREATE TRIGGER ` + name + ` ` + event + ` BEGIN ` + body + `; END`)
	return func() { b.Exec(`DROP TRIGGER ` + name) }
}

// FailWrites makes each write that matches event, such as "INSERT ON agents",
// fail inside SQLite until mend is called.
func (b *Berth) FailWrites(event string) (mend func()) {
	b.tb.Helper()
	return b.Trigger(`BEFORE `+event, `SELECT RAISE(ABORT, 'injected fault')`)
}

// FillDiskAt is [Berth.FailWrites] with the error that SQLite gives on a full
// disk, which it also gives for a table that has run out of row IDs.
func (b *Berth) FillDiskAt(event string) (mend func()) {
	b.tb.Helper()
	b.Exec(`CREATE TABLE IF NOT EXISTS exhausted (id INTEGER PRIMARY KEY AUTOINCREMENT)`)
	b.Exec(`INSERT OR IGNORE INTO exhausted VALUES (?)`, int64(math.MaxInt64))
	return b.Trigger(`BEFORE `+event, `INSERT INTO exhausted VALUES (NULL)`)
}

// Logs collects what Berth logs.
type Logs struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Logs) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *Logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
