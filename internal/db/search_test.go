package db_test

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/db"
)

// search pages through the names of the Secrets in the Namespace "ours" that match.
func (n notes) search(from, text string) []string {
	n.t.Helper()
	found := []string{}
	for r, more := (db.Range{Limit: 3}), true; more; more = r.Cursor != "" {
		page, err := db.Paged(n.t.Context(), n.DB, r, db.Column[string], func(name string) string { return name },
			`SELECT name_key FROM `+from+db.ByName("secrets", from, text), sql.Named("namespace", "ours"), sql.Named("search", text))
		require.NoError(n.t, err)
		found, r.Cursor = append(found, page.Items...), page.Next
	}
	return found
}

func TestASearchFindsExactlyTheNamesThatContainItThroughRenamesAndDeletes(t *testing.T) {
	t.Parallel()
	n, random := open(t), rand.New(rand.NewPCG(1, 2))
	word := func(length int) (text string) {
		for range length {
			text += []string{"a", "é", "🦀", "%"}[random.IntN(4)]
		}
		return text
	}
	require.NoError(t, n.Write(t.Context(), func(ctx context.Context) error {
		require.NoError(t, n.Exec(ctx, `INSERT INTO namespaces (id, name, name_key, created_at) VALUES ('ours', '', 'ours', 0), ('theirs', '', 'theirs', 0)`))
		for i := range 60 {
			require.NoError(t, n.Exec(ctx, `INSERT INTO secrets VALUES (?, iif(?, 'ours', 'theirs'), '', ?, 1, 0, 0, '') ON CONFLICT DO NOTHING`,
				"sec_"+strconv.Itoa(i), i%4 != 1, word(1+i%8)))
		}
		require.NoError(t, n.Exec(ctx, `UPDATE secrets SET name_key = substr(name_key, 2) || rowid WHERE rowid % 3 = 0`))
		return n.Exec(ctx, `DELETE FROM secrets WHERE rowid % 7 = 0`)
	}))
	names := n.search("secrets", "")
	require.Greater(t, len(names), 30)

	for _, from := range []string{"secrets", "(SELECT * FROM secrets)"} {
		for i := range 20 {
			text := word(1 + i%5)
			want := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, text) })
			assert.Equal(t, want, n.search(from, text), text)
		}
		assert.Len(t, n.search(from, "sec_0"), 1, "a whole ID")
		assert.Empty(t, n.search(from, "sec_1"), "another Namespace's ID")
	}

	require.NoError(t, n.Exec(t.Context(), `DELETE FROM secrets`))
	left, err := db.All(t.Context(), n.DB, db.Column[string], `SELECT name_key FROM name_parts`)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestSearchesAndSharedListsSeekToTheirRows(t *testing.T) {
	t.Parallel()
	n := open(t)
	args := []any{sql.Named("actor", "x"), sql.Named("namespace", "x"), sql.Named("search", "x"), sql.Named("after", ""), sql.Named("limit", 1)}
	for table, kind := range map[string]access.Kind{"agents": access.KindAgent, "secrets": access.KindSecret} {
		search := n.plan(`SELECT * FROM `+table+db.ByName(table, table, "x"), args...)
		assert.Contains(t, search, "(namespace_id=? AND name_key=?)")
		assert.Equal(t, 2, strings.Count(search, "(list=? AND namespace_id=? AND part=? AND name_key>?)"), search)

		shared := n.plan(access.Shared(access.Permission{Action: access.Read, Kind: kind}), args...)
		assert.Contains(t, shared, "COVERING INDEX access_bindings_by_kind (scope_kind=? AND subject_id=? AND namespace_id=?)")
	}
}
