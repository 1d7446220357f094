package deletion_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/migrations"
)

// notOfAnAgent are the tables that have nothing for a restore. A grant, a draft
// or a record of the past may name an Agent, but is no part of it.
var notOfAnAgent = []string{
	"installation", "namespaces", "memberships", "people", "identities", "sessions", "sign_in_links", "api_keys",
	"roles", "role_permissions", "access_bindings", "audit_events", "idempotency_keys", "gateway_epoch", "name_parts", "tallies",
	"secrets", "issued_accounts", "credential_sources", "chatgpt_sign_ins", "mcp_servers", "repositories", "presets", "standard_presets",
	"drafts", "draft_stages", "provisionings", "batches", "batch_items", "deletions", "trash", "trash_owners", "trashed_rows",
	"webhooks", "announcements", "deliveries",
}

func column(t *testing.T, b *apptest.Berth, query string, args ...any) []string {
	t.Helper()
	values, err := db.All(t.Context(), b.DB, db.Column[string], query, args...)
	require.NoError(t, err)
	return values
}

func keptTables(t *testing.T, b *apptest.Berth) []string {
	t.Helper()
	kept, err := deletion.KeptTables(t.Context(), b.DB)
	require.NoError(t, err)
	return kept
}

// keptRows returns every row of every kept table, whoever it belongs to.
func keptRows(t *testing.T, b *apptest.Berth) (rows []string) {
	t.Helper()
	for _, table := range keptTables(t, b) {
		values := column(t, b, `SELECT 'quote("' || name || '")' FROM pragma_table_info(?)`, table)
		rows = append(rows, column(t, b, `SELECT '`+table+` ' || `+strings.Join(values, ` || ' ' || `)+` FROM `+table)...)
	}
	return rows
}

func TestEveryTableIsKeptOrDeliberatelyLeftOut(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	kept := keptTables(t, b)

	all := column(t, b, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'river*' AND name NOT GLOB 'sqlite*' AND name NOT GLOB 'goose*'`)
	assert.ElementsMatch(t, all, slices.Concat(kept, deletion.LeftOut, notOfAnAgent),
		"a table with an Agent's rows must cascade from it, be a root, or be in leftOut; any other goes in notOfAnAgent")

	for _, table := range kept {
		reusesIDs := b.Count(`sqlite_schema AS t, pragma_table_info(t.name) AS c
			WHERE t.name = ? AND c.pk AND c.type = 'INTEGER' AND t.sql NOT LIKE '%AUTOINCREMENT%'
			AND (SELECT count(*) FROM pragma_table_info(t.name) WHERE pk) = 1`, table)
		assert.Zero(t, reusesIDs, "another row of %s could take the ID of one in the trash", table)
	}
}

func TestAMigrationThatRenamesLooksAfterTheTrash(t *testing.T) {
	t.Parallel()
	names, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	require.Contains(t, names, "0010_trash.sql")
	for _, name := range names {
		text, err := fs.ReadFile(migrations.Files, name)
		require.NoError(t, err)
		if strings.Contains(string(text), " RENAME ") {
			assert.Contains(t, string(text), "trashed_rows", name)
		}
	}
}

func TestTheTrashKeepsNewTablesAndOutlastsMigrations(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	a, bystander := b.Agent("Triage"), b.Agent("Bystander")
	b.Exec(`CREATE TABLE shelves (agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE, name TEXT NOT NULL, old TEXT, PRIMARY KEY (agent_id, name)) WITHOUT ROWID`)
	b.Exec(`CREATE TABLE books (owner TEXT NOT NULL, shelf TEXT NOT NULL, title TEXT, pages INTEGER, FOREIGN KEY (owner, shelf) REFERENCES shelves ON DELETE CASCADE)`)
	b.Exec(`CREATE TABLE dropped (agent_id TEXT REFERENCES agents ON DELETE CASCADE)`)
	b.Exec(`CREATE TABLE passes (agent_id TEXT REFERENCES agents ON DELETE CASCADE, token_hash BLOB)`)
	const title = "{\"a\": 1} '翻译' \x00 9007199254740993"
	for _, id := range []string{a.ID, bystander.ID} {
		b.Exec(`INSERT INTO shelves VALUES (?, '007', 'x')`, id)
		b.Exec(`INSERT INTO books VALUES (?, '007', ?, 9007199254740993)`, id, title)
		b.Exec(`INSERT INTO dropped VALUES (?)`, id)
		b.Exec(`INSERT INTO passes VALUES (?, x'00ff')`, id)
	}
	require.Equal(t, deletion.Deleted, b.DeleteAgent(a.ID).State)

	b.Exec(`ALTER TABLE agents ADD COLUMN mood TEXT NOT NULL DEFAULT 'calm'`)
	b.Exec(`ALTER TABLE shelves DROP COLUMN old`)
	b.Exec(`DROP TABLE dropped`)
	_, err := b.Deletions.Restore(t.Context(), b.Admin, b.Namespace, a.ID, nil)

	require.NoError(t, err)
	assert.Equal(t, 2, b.Count(`agents WHERE mood = 'calm'`))
	assert.Equal(t, 2, b.Count(`books WHERE shelf = '007' AND title = ? AND pages = 9007199254740993`, title))
	assert.Equal(t, []string{bystander.ID}, column(t, b, `SELECT agent_id FROM passes`))
}
