package apptest

import (
	"bytes"
	"sync"

	"github.com/stretchr/testify/require"

	"berth/internal/db"
	"berth/internal/naming"
)

// Count returns the number of rows in from, which is a table and any WHERE clause.
func (b *Berth) Count(from string, args ...any) int {
	b.tb.Helper()
	count, err := db.Get(b.tb.Context(), b.DB, nil, db.Column[int], `SELECT count(*) FROM `+from, args...)
	require.NoError(b.tb, err)
	return count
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
