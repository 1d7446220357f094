package agent

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/harness"
)

func TestEachFilterAndOrderSeeksInAnIndex(t *testing.T) {
	t.Parallel()
	database, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "berth.db"))
	require.NoError(t, err)
	defer database.Close()
	var args []any
	for name := range strings.FieldsSeq("namespace search standing harness owner releases ids after limit") {
		args = append(args, sql.Named(name, "1"))
	}
	plan := func(query string) string {
		steps, err := db.All(t.Context(), database, func(row db.Row) (step string, err error) {
			err = row.Scan(new(int), new(int), new(int), &step)
			return step, err
		}, `EXPLAIN QUERY PLAN `+query, args...)
		require.NoError(t, err)
		return strings.Join(steps, "\n")
	}

	for f, seek := range map[Filter]string{
		{}:                       "",
		{Owner: "x"}:             "",
		{Status: Running}:        "standing=? AND ",
		{OlderRuntime: true}:     "standing=? AND ",
		{Harness: harness.Codex}: "harness=? AND ",
	} {
		for sort, key := range map[Sort]string{ByName: "name_key>?", ByNameReversed: "name_key<?", OldestFirst: "age_key>?", NewestFirst: "age_key<?"} {
			f.Sort = sort
			walk := plan(f.query(`agents AS a`))
			assert.Contains(t, walk, "(namespace_id=? AND "+seek+key+")", "%+v", f)
			assert.NotContains(t, walk, "FOR ORDER BY", "%+v", f)
			assert.Regexp(t, `SEARCH a USING INDEX \S+ \(id=\?\)`, plan(f.query(fewAgents)), "%+v", f)
		}
	}
}

func TestAnAgentThatWasEndedForMemorySaysSoInEachStatus(t *testing.T) {
	const exit = "was ended for using 5 GiB of memory"
	for phase, want := range map[compute.Phase]Status{compute.Unhealthy: Degraded, compute.Ready: Running, compute.CrashLoop: Failed} {
		status, reason := statusOf(Agent{DesiredState: ShouldRun}, compute.Observation{Phase: phase, LastExit: exit, OutOfMemory: true})
		assert.Equal(t, want, status)
		assert.Contains(t, reason, exit)
	}
}
