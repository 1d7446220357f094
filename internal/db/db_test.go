package db_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
)

var errAbandoned = errors.New("abandoned")

type notes struct {
	*db.DB
	t *testing.T
}

func open(t *testing.T) notes {
	t.Helper()
	database, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "odd name?#%.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, database.Close()) })
	require.NoError(t, database.Exec(t.Context(), `CREATE TABLE notes (text TEXT UNIQUE)`))
	return notes{database, t}
}

func (n notes) add(ctx context.Context, text string) error {
	return n.Write(ctx, func(ctx context.Context) error { return n.Exec(ctx, `INSERT INTO notes VALUES (?)`, text) })
}

func (n notes) all(ctx context.Context) []string {
	n.t.Helper()
	found, err := db.All(ctx, n.DB, db.Column[string], `SELECT text FROM notes ORDER BY 1`)
	require.NoError(n.t, err)
	return found
}

func TestANestedWriteCommitsOrRollsBackWithTheOutermost(t *testing.T) {
	t.Parallel()
	for outcome, want := range map[error][]string{nil: {"after commit", "afterwards", "nested"}, errAbandoned: {"afterwards"}} {
		n := open(t)
		err := n.Write(t.Context(), func(ctx context.Context) error {
			require.NoError(t, n.add(ctx, "nested"))
			db.AfterCommit(ctx, func() { assert.NoError(t, n.add(t.Context(), "after commit")) })
			db.Afterwards(ctx, func(ctx context.Context) { assert.NoError(t, n.add(ctx, "afterwards")) })
			assert.Equal(t, []string{"nested"}, n.all(ctx))
			assert.Empty(t, n.all(t.Context()), "others see nothing yet, and need not wait")
			return outcome
		})
		require.ErrorIs(t, err, outcome)
		assert.Equal(t, want, n.all(t.Context()))
	}
}

func TestAPanicRollsBackAndFreesTheWriter(t *testing.T) {
	t.Parallel()
	n := open(t)
	assert.Panics(t, func() {
		_ = n.Write(t.Context(), func(ctx context.Context) error { panic(n.add(ctx, "lost")) })
	})

	require.NoError(t, n.add(t.Context(), "kept"))
	assert.Equal(t, []string{"kept"}, n.all(t.Context()))
}

func TestAClientThatLeavesEndsOnlyATransactionThatHasNotBegun(t *testing.T) {
	t.Parallel()
	n := open(t)
	request, leave := context.WithCancel(t.Context())

	require.NoError(t, n.Write(request, func(ctx context.Context) error {
		leave()
		return n.add(ctx, "begun")
	}))
	require.ErrorIs(t, n.add(request, "too late"), context.Canceled)

	assert.Equal(t, []string{"begun"}, n.all(t.Context()))
}

func TestOnlyAUniqueConstraintCountsAsADuplicate(t *testing.T) {
	t.Parallel()
	n, taken := open(t), errors.New("taken")
	require.NoError(t, n.add(t.Context(), "one"))

	require.ErrorIs(t, db.IfDuplicate(n.add(t.Context(), "one"), taken), taken)
	dangling := n.Exec(t.Context(), `INSERT INTO sessions VALUES (x'00', 'usr_gone', '')`)
	assert.ErrorContains(t, db.IfDuplicate(dangling, taken), "FOREIGN KEY")
}

func TestTimesCompareCorrectlyWhateverTheirZone(t *testing.T) {
	t.Parallel()
	earlier := time.Date(2030, 1, 1, 20, 0, 0, 0, time.FixedZone("east", 12*60*60))

	ordered, err := db.Get(t.Context(), open(t).DB, nil, db.Column[bool], `SELECT ? < ?`, earlier, earlier.Add(time.Millisecond).UTC())

	require.NoError(t, err)
	assert.True(t, ordered)
}

func TestPagesFollowOneAnotherWithinTheirLimits(t *testing.T) {
	t.Parallel()
	n := open(t)
	require.NoError(t, n.Exec(t.Context(), `INSERT INTO notes VALUES ('a'), ('b'), ('c'), ('d')`))
	page := func(r db.Range) (db.Page[string], error) {
		return db.Paged(t.Context(), n.DB, r, db.Column[string], func(text string) string { return text },
			`SELECT text FROM notes WHERE text > :after ORDER BY 1 LIMIT :limit`)
	}

	first, err := page(db.Range{Limit: 2})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, first.Items)
	last, err := page(db.Range{Limit: 2, Cursor: first.Next})
	require.NoError(t, err)
	assert.Equal(t, db.Page[string]{Items: []string{"c", "d"}}, last)

	for r, path := range map[db.Range]string{{Limit: -1}: "/limit", {Limit: db.MaxLimit + 1}: "/limit", {Cursor: "?"}: "/cursor"} {
		_, err := page(r)
		faulttest.Require(t, err, fault.InvalidRequest, path)
	}
}

func TestTheViewsAndSweepsReadOnlyWhatAnIndexLeadsTo(t *testing.T) {
	t.Parallel()
	n := open(t)
	ofOneRow := strings.NewReplacer("SCAN installation", "", "SCAN resource_names", "")
	for _, query := range []string{
		`SELECT * FROM permissions WHERE actor_id = 'x' AND scope_id = 'x'`,
		`SELECT * FROM resource_uses WHERE resource_id = 'x'`,
		`SELECT * FROM resource_names WHERE id = 'x'`,
		`SELECT * FROM agent_needs WHERE agent_id = 'x'`,
		`SELECT * FROM configurations WHERE agent_count = 0 AND namespace_id = 'x' AND id > '' ORDER BY id`,
		`SELECT * FROM chat_turns WHERE agent_id = 'x' AND principal_id = 'x' ORDER BY id DESC`,
		`SELECT * FROM deletions WHERE purge_at < 'x'`,
	} {
		assert.NotRegexp(t, `SCAN|MATERIALIZE|TEMP B-TREE|AUTOMATIC|configurations_by_namespace`, ofOneRow.Replace(n.plan(query)), query)
	}
}

// plan returns how SQLite would run a query, a step on each line.
func (n notes) plan(query string, args ...any) string {
	n.t.Helper()
	steps, err := db.All(n.t.Context(), n.DB, func(row db.Row) (step string, err error) {
		err = row.Scan(new(int), new(int), new(int), &step)
		return step, err
	}, `EXPLAIN QUERY PLAN `+query, args...)
	require.NoError(n.t, err)
	require.NotEmpty(n.t, steps)
	return strings.Join(steps, "\n")
}
