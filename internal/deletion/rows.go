package deletion

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"berth/internal/db"
)

// A deleted Agent's rows wait in trashed_rows, as JSON. Which rows those are is
// asked of the schema: whatever would be deleted along with a root. So a new table
// or column needs no change here.

// root is a table that has rows of an Agent without hanging off another that does.
type root struct {
	table string
	// rows is the condition that picks them, where ?1 is the Agent's ID.
	rows string
}

var roots = []root{
	{"principals", `id = (SELECT principal_id FROM agents WHERE id = ?1)`},
	{"configurations", `id = (SELECT configuration_id FROM agents WHERE id = ?1)`},
	{"agents", `id = ?1`},
	{"budgets", `scope_id = ?1`},
	{"token_usage", `scope_id = ?1`},
}

// leftOut would go with an Agent but let it, or someone, do something. Access is
// granted afresh. A table that holds a token or a sealed value is left out whether
// or not it is here, and so is whatever hangs off the Agent's principal.
var leftOut = []string{"launches", "placeholders", "agent_tokens", "revision_repositories"}

// table is one of the database's.
type table struct {
	name       string
	columns    []string
	references []reference
	hasRowID   bool
	hasBlob    bool
	// rows is as in a [root].
	rows string
}

// reference is a foreign key.
type reference struct {
	Parent   string
	From, To []string
	Cascades bool
	Optional bool
}

const selectTables = `
	SELECT t.name, NOT t.wr, EXISTS (SELECT 1 FROM pragma_table_info(t.name) WHERE type = 'BLOB'),
	       (SELECT json_group_array(name) FROM pragma_table_info(t.name)),
	       (SELECT json_group_array(json(reference)) FROM (
	           SELECT json_object(
	               'Parent', k."table",
	               'From', json_group_array(k."from" ORDER BY k.seq),
	               'To', json_group_array(coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1)) ORDER BY k.seq),
	               'Cascades', json(iif(k.on_delete = 'CASCADE', 'true', 'false')),
	               'Optional', json(iif(max(c."notnull" OR c.pk), 'false', 'true'))) AS reference
	           FROM pragma_foreign_key_list(t.name) AS k JOIN pragma_table_info(t.name) AS c ON c.name = k."from" GROUP BY k.id))
	FROM pragma_table_list AS t WHERE t.schema = 'main' AND t.type = 'table' ORDER BY t.name`

// keptTables lists the tables whose rows go to the trash, each after those that it refers to.
func keptTables(ctx context.Context, database *db.DB) ([]table, error) {
	all, err := db.All(ctx, database, func(row db.Row) (t table, err error) {
		err = row.Scan(&t.name, &t.hasRowID, &t.hasBlob, db.JSON(&t.columns), db.JSON(&t.references))
		return t, err
	}, selectTables)
	unvisited := map[string]table{}
	for _, t := range all {
		unvisited[t.name] = t
	}
	var kept []table
	var visit func(name string)
	visit = func(name string) {
		t, isNew := unvisited[name]
		if delete(unvisited, name); !isNew {
			return
		}
		for _, ref := range t.references {
			visit(ref.Parent)
		}
		if t.rows = t.rowsAmong(kept); t.rows != "" && !t.hasBlob && !slices.Contains(leftOut, name) {
			kept = append(kept, t)
		}
	}
	for _, t := range all {
		visit(t.name)
	}
	return kept, err
}

// rowsAmong returns the condition that picks the Agent's rows, or nothing if t has none.
func (t table) rowsAmong(kept []table) string {
	if at := slices.IndexFunc(roots, func(r root) bool { return r.table == t.name }); at >= 0 {
		return roots[at].rows
	}
	var ways []string
	for _, ref := range t.references {
		at := slices.IndexFunc(kept, func(parent table) bool { return parent.name == ref.Parent })
		if at >= 0 && ref.Cascades && ref.Parent != "principals" {
			ways = append(ways, fmt.Sprintf(`(%s) IN (SELECT %s FROM %q WHERE %s)`, each(ref.From, `%q`), each(ref.To, `%q`), ref.Parent, kept[at].rows))
		}
	}
	return strings.Join(ways, " OR ")
}

// archive copies the Agent's rows of t to the trash.
func (t table) archive(ctx context.Context, database *db.DB, agentID string) error {
	query := fmt.Sprintf(`INSERT INTO trashed_rows (agent_id, table_name, content) SELECT ?1, ?2, json_object(%s) FROM %q WHERE %s`,
		each(t.columns, `'%[1]s', %[1]q`), t.name, t.rows)
	if t.hasRowID {
		query += ` ORDER BY rowid`
	}
	return database.Exec(ctx, query, agentID, t.name)
}

// revive puts them back. A column that is newer than they are gets its default. A
// reference to something that has gone becomes NULL, or else takes its row with it.
func (t table) revive(ctx context.Context, database *db.DB, agentID string) error {
	const trashed = `FROM trashed_rows AS trashed WHERE trashed.agent_id = ?1 AND trashed.table_name = ?2`
	columns, err := db.All(ctx, database, db.Column[string], `SELECT key FROM json_each((SELECT content `+trashed+` LIMIT 1))`, agentID, t.name)
	columns = slices.DeleteFunc(columns, func(name string) bool { return !slices.Contains(t.columns, name) })
	if err != nil || len(columns) == 0 {
		return err
	}
	const valueOf = `trashed.content ->> '%s'`
	values, conditions := make([]string, len(columns)), ""
	for i, name := range columns {
		values[i] = fmt.Sprintf(valueOf, name)
	}
	for _, ref := range t.references {
		at := slices.Index(columns, ref.From[0])
		holds := fmt.Sprintf(`EXISTS (SELECT 1 FROM %q WHERE (%s) = (%s))`, ref.Parent, each(ref.To, `%q`), each(ref.From, valueOf))
		switch {
		case at < 0, ref.Parent == t.name:
		case ref.Optional && !ref.Cascades:
			values[at] = fmt.Sprintf(`iif(%s, %s, NULL)`, holds, values[at])
		default:
			conditions += fmt.Sprintf(` AND (%s OR 1 IN (%s))`, holds, each(ref.From, valueOf+` IS NULL`))
		}
	}
	return database.Exec(ctx, fmt.Sprintf(`INSERT INTO %q (%s) SELECT %s %s%s ORDER BY trashed.id`,
		t.name, each(columns, `%q`), strings.Join(values, ", "), trashed, conditions), agentID, t.name)
}

// each formats every name, and makes a list of them.
func each(names []string, format string) string {
	formatted := make([]string, len(names))
	for i, name := range names {
		formatted[i] = fmt.Sprintf(format, name)
	}
	return strings.Join(formatted, ", ")
}
