package legacy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestAHomeIsReadAsOpenClawUsersWriteIt(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	for name, c := range map[string]struct {
		settings, directory string
		ids                 []string
		problem             string
	}{
		"no roster":          {settings: "\uFEFF{\r\n}", ids: []string{"main"}},
		"entries":            {settings: `{agents: {entries: {b: {}, a: {}, "two\nlines": {}}}}`, directory: "a", ids: []string{"a", "b"}},
		"an older list":      {settings: `{agents: {list: [{id: 'work'}, {}]}}`, ids: []string{"work"}},
		"an included file":   {settings: `{agents: {entries: {$include: "./more.json5", a: {}}}}`, directory: "b", ids: []string{"a", "b"}},
		"broken settings":    {settings: `{apiKey: "sk-private`, directory: "work", ids: []string{"work"}, problem: "is not JSON5"},
		"no settings at all": {problem: "There is no"},
	} {
		b.Legacy.Dir = t.TempDir()
		require.NoError(t, os.MkdirAll(filepath.Join(b.Legacy.Dir, "agents", c.directory), 0o700))
		if c.settings != "" {
			require.NoError(t, os.WriteFile(filepath.Join(b.Legacy.Dir, "openclaw.json"), []byte(c.settings), 0o600))
		}

		home, err := b.Legacy.Get(t.Context(), b.Admin)

		require.NoError(t, err, name)
		var ids []string
		for _, a := range home.Agents {
			ids = append(ids, a.ID)
		}
		assert.Equal(t, c.ids, ids, name)
		assert.Equal(t, c.problem == "", home.Problem == "", name)
		assert.Contains(t, home.Problem, c.problem, name)
		assert.NotContains(t, home.Problem, "sk-private", name)
	}
}
