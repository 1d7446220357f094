package installation_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/idempotency"
	"berth/internal/installation"
	"berth/internal/seal"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// nonceSize is the random start of a sealed value, by which even a torn copy is known.
const nonceSize = 12

type column struct{ table, name, key string }

// blobColumns goes by type, so that it does not share the rotation's idea of what is sealed.
func blobColumns(t *testing.T, database *db.DB) []column {
	t.Helper()
	columns, err := db.All(t.Context(), database, func(row db.Row) (c column, err error) {
		err = row.Scan(&c.table, &c.name, &c.key)
		return c, err
	}, `SELECT tables.name, columns.name, coalesce((SELECT name FROM pragma_table_info(tables.name) WHERE pk), 'rowid')
		FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
		WHERE tables.type = 'table' AND tables.name NOT GLOB 'river_*' AND columns.type = 'BLOB'`)
	require.NoError(t, err)
	return columns
}

// openedBy returns the stored values that sealer opens, by table and ID.
func openedBy(t *testing.T, sealer *seal.Sealer, database *db.DB) (plain, sealed map[string]string) {
	t.Helper()
	plain, sealed = map[string]string{}, map[string]string{}
	for _, c := range blobColumns(t, database) {
		rows, err := db.All(t.Context(), database, func(row db.Row) (r [2]string, err error) {
			err = row.Scan(&r[0], &r[1])
			return r, err
		}, fmt.Sprintf(`SELECT %[3]q, %[2]q FROM %[1]q WHERE %[2]q NOT NULL`, c.table, c.name, c.key))
		require.NoError(t, err)
		for _, r := range rows {
			if value, err := sealer.Open(r[0], []byte(r[1])); err == nil {
				plain[c.table+" "+r[0]], sealed[c.table+" "+r[0]] = string(value), r[1]
			}
		}
	}
	return plain, sealed
}

func TestEveryBinaryColumnIsAHashOrIsNamedSoThatARotationFindsIt(t *testing.T) {
	t.Parallel()
	columns := blobColumns(t, opened(t, t.TempDir(), "").DB)

	require.NotEmpty(t, columns)
	for _, c := range columns {
		assert.Regexp(t, `^sealed|_hash$|^key_check$`, c.name, "in the table %s", c.table)
	}
}

func TestARotationLeavesNothingUnderTheOldKeyAndEverythingWorking(t *testing.T) {
	t.Parallel()
	ctx, before := t.Context(), apptest.New(t, apptest.Options{WithoutSchema: true})
	dir, old, admin := before.Installation.Dir, before.Installation.Sealer, before.Admin
	running := before.RunningAgent("Scout")
	before.Secret("Certificate", strings.Repeat("v", 10_000))
	_, err := before.Creations.Handle(ctx, admin, before.Namespace, creation.NewDraftID(), creation.Post{
		Inputs: map[draft.Field]string{draft.FieldName: "Half typed"},
		Shown:  func(draft.Field, string) bool { return true },
	})
	require.NoError(t, err)
	once := func(b *apptest.Berth, result string) string {
		result, err := idempotency.Once(ctx, b.Idempotency, admin, "key", "request", func(context.Context) (string, error) { return result, nil })
		require.NoError(t, err)
		return result
	}
	once(before, "first")
	before.Shutdown()
	in := opened(t, dir, "")
	values, ciphertexts := openedBy(t, old, in.DB)
	// This leaves copies in free pages, as work in the sqlite3 shell can.
	require.NoError(t, in.DB.Exec(ctx, `PRAGMA secure_delete = 0; CREATE TABLE copies AS SELECT sealed_value FROM secrets, roles; DROP TABLE copies`))
	require.NoError(t, in.Close())
	for _, table := range []string{"installation", "secrets", "drafts", "launches"} {
		require.Contains(t, strings.Join(slices.Collect(maps.Keys(values)), "\n"), table+" ")
	}

	require.NoError(t, installation.RotateKeyFile(ctx, dir))

	files := strings.Join(slices.Collect(maps.Values(contents(t, dir))), "")
	for name, ciphertext := range ciphertexts {
		assert.Zero(t, strings.Count(files, ciphertext[:nonceSize]), "%s is still on disk", name)
	}
	in = opened(t, dir, "")
	leftBehind, _ := openedBy(t, old, in.DB)
	assert.Empty(t, leftBehind)
	resealed, _ := openedBy(t, in.Sealer, in.DB)
	assert.Equal(t, values, resealed)
	assert.Equal(t, old.CookieKey(), in.Sealer.CookieKey())

	after := apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: dir})
	assert.Equal(t, "first", once(after, "second"))
	assert.Equal(t, 1, after.Count(`audit_events WHERE action = 'rotate-key' AND actor_id = 'sys_host' AND outcome = 'succeeded'`))
	after.AwaitStatus(running.ID, agent.Running)
}
