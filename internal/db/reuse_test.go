package db_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/db"
)

// draw returns a new random number each time that the query really runs.
func (n notes) draw(ctx context.Context, from *db.DB, arg string) int64 {
	n.t.Helper()
	drawn, err := db.Get(ctx, from, nil, db.Column[int64], `SELECT random() WHERE ? <> ''`, arg)
	require.NoError(n.t, err)
	return drawn
}

func (n notes) reading() context.Context {
	n.t.Helper()
	ctx, err := n.Reading(n.t.Context())
	require.NoError(n.t, err)
	return ctx
}

func TestAResultIsReusedOnlyWhereBothTheRequestAndTheQueryAllowIt(t *testing.T) {
	t.Parallel()
	n := open(t)
	first := n.draw(n.reading(), n.Reusing(), "a")

	require.Equal(t, first, n.draw(n.reading(), n.Reusing(), "a"))
	require.NotEqual(t, first, n.draw(n.reading(), n.Reusing(), "b"), "other arguments")
	require.NotEqual(t, first, n.draw(n.reading(), n.DB, "a"), "an ordinary query")
	require.NotEqual(t, first, n.draw(t.Context(), n.Reusing(), "a"), "an ordinary request")
	require.NoError(t, n.Write(n.reading(), func(ctx context.Context) error {
		require.NotEqual(t, first, n.draw(ctx, n.Reusing(), "a"), "a transaction")
		return nil
	}))
}

func TestAnyCommitEndsTheReuseOfResults(t *testing.T) {
	t.Parallel()
	n := open(t)
	path, err := db.Get(t.Context(), n.DB, nil, db.Column[string], `SELECT file FROM pragma_database_list`)
	require.NoError(t, err)
	beside, err := db.Open(t.Context(), path)
	require.NoError(t, err)
	defer beside.Close()

	for who, writer := range map[string]*db.DB{"the server": n.DB, "a command beside it": beside} {
		before := n.draw(n.reading(), n.Reusing(), "a")
		require.NoError(t, writer.Exec(t.Context(), `INSERT INTO notes VALUES (?)`, who))
		require.NotEqual(t, before, n.draw(n.reading(), n.Reusing(), "a"), who)
	}
}
