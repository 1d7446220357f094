package db

// ByName ends a [Paged] query over from, which is a table of named things or a
// few of its rows. It keeps those in :namespace whose name_key contains search,
// or whose ID is search. The query binds that text as :search.
func ByName(table, from, search string) string {
	const (
		where = ` WHERE namespace_id = :namespace AND name_key > :after`
		order = ` ORDER BY name_key LIMIT :limit`
	)
	switch {
	case search == "":
		return where + order
	case from != table:
		return where + ` AND (instr(name_key, :search) OR id = :search)` + order
	}
	return where + ` AND name_key IN (
		SELECT name_key FROM (` + namesWith(table, rarestPart(table)) + ` AND instr(name_key, :search)` + order + `)
		UNION ALL
		SELECT name_key FROM ` + table + ` WHERE id = :search AND namespace_id = :namespace)` + order
}

// namesWith is a query for the names after the cursor that have a part.
func namesWith(table, part string) string {
	return `SELECT name_key FROM name_parts
		WHERE list = '` + table + `' AND namespace_id = :namespace AND part = (` + part + `) AND name_key > :after`
}

// rarestPart is a query for the three characters of :search that leave the fewest
// names to check. Counting names would cost more as the table grows, so it takes
// the part whose first pageful reaches furthest down the list, or off its end.
func rarestPart(table string) string {
	return `
		WITH RECURSIVE starts (start) AS (
			VALUES (1) UNION ALL SELECT start + 1 FROM starts WHERE start + 3 <= length(:search) LIMIT 200)
		SELECT substr(:search, start, 3) FROM starts
		ORDER BY (` + namesWith(table, `substr(:search, start, 3)`) + ` ORDER BY name_key LIMIT 1 OFFSET :limit) DESC NULLS FIRST
		LIMIT 1`
}
