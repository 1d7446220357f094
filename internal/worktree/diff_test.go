package worktree_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/worktree"
)

func (f *fixture) diff(w worktree.Worktree, path string) worktree.Diff {
	f.t.Helper()
	diff, err := f.Worktrees.Diff(f.t.Context(), f.Admin, f.Namespace, f.agent.ID, w.ID, path)
	require.NoError(f.t, err)
	return diff
}

func byPath(diff worktree.Diff) map[string]worktree.File {
	files := map[string]worktree.File{}
	for _, file := range diff.Files {
		files[file.Path] = file
	}
	return files
}

func TestDiffHasCommittedUncommittedAndUntrackedChanges(t *testing.T) {
	f := newFixture(t)
	f.upstream.Commit("main", map[string]string{"old name": "1\n2\n3\n4\n5\n", "doomed": "bye\n", "tool": "#!/bin/sh\n"})
	w := f.create("Changes")
	assert.Empty(t, f.diff(w, "").Files)
	f.upstream.Commit("main", map[string]string{"theirs": "later\n"})
	odd := []string{"-rf", "*", ":(glob)x", "tab\tand\nline", `quote"\`, "é🦀", "@@ -1 +1 @@", "$(touch x)"}
	f.in(w, `git fetch -q; git config color.ui always; git mv "old name" "new name"; echo 6 >>"new name"; git rm -q doomed; commit
		echo "key $1" >>README.md; shift; chmod +x tool; ln -s /etc/passwd link; git init -q nested
		for name; do printf '%s\n' "in $name" | head -n 1 >"./$name"; done; printf '\377\n' >"$(printf 'bad\377')"`, append([]string{apptest.Key}, odd...)...)
	f.StopAgent(f.agent.ID)

	files := byPath(f.diff(w, ""))
	assert.Len(t, files, 6+len(odd))
	assert.Equal(t, "@@ -1 +1,2 @@\n # api\n+key [redacted]\n", files["README.md"].Patch)
	renamed := files["new name"]
	assert.Equal(t, []any{worktree.Renamed, "old name", 1, "@@ -3,3 +3,4 @@\n 3\n 4\n 5\n+6\n"}, []any{renamed.Status, renamed.OldPath, renamed.Added, renamed.Patch})
	assert.Equal(t, []any{worktree.Removed, 1}, []any{files["doomed"].Status, files["doomed"].Removed})
	assert.Equal(t, []any{worktree.Modified, "", worktree.Omission("")}, []any{files["tool"].Status, files["tool"].Patch, files["tool"].Omitted})
	assert.Equal(t, "@@ -0,0 +1 @@\n+/etc/passwd\n\\ No newline at end of file\n", files["link"].Patch)
	assert.Equal(t, "@@ -0,0 +1 @@\n+\uFFFD\n", files["bad\uFFFD"].Patch)
	for _, name := range odd {
		firstLine, _, _ := strings.Cut(name, "\n")
		assert.Equal(t, []any{worktree.Added, "@@ -0,0 +1 @@\n+in " + firstLine + "\n"}, []any{files[name].Status, files[name].Patch}, name)
	}
	assert.Equal(t, len(files), f.get(w).Changes.Files)
}

func TestHugeAndBinaryChangesAreSummarized(t *testing.T) {
	f := newFixture(t)
	w := f.create("Huge")
	f.in(w, `printf 'a\0b' >a.png; seq 1000000 >big.txt; seq 5000 >long.txt; head -c 500000 /dev/zero | tr '\0' x >min.js; echo hi >small.txt`)

	files := byPath(f.diff(w, ""))
	summary := func(name string) []any {
		return []any{files[name].Omitted, files[name].Bytes, files[name].Added, files[name].Patch}
	}
	assert.Equal(t, []any{worktree.Binary, 3, 0, ""}, summary("a.png"))
	assert.Equal(t, []any{worktree.TooLarge, 6888896, 0, ""}, summary("big.txt"))
	assert.Equal(t, []any{worktree.TooLarge, 0, 5000, ""}, summary("long.txt"))
	assert.Equal(t, []any{worktree.TooLarge, 0, 1, ""}, summary("min.js"))
	assert.Equal(t, "@@ -0,0 +1 @@\n+hi\n", files["small.txt"].Patch)

	f.in(w, `mkdir x; for i in $(seq 1000 2100); do echo $i >x/$i; done`)
	diff := f.diff(w, "")
	assert.True(t, diff.IsCut)
	require.Len(t, diff.Files, 1000)
	assert.Equal(t, worktree.NoRoom, diff.Files[999].Omitted)
	assert.Equal(t, "@@ -0,0 +1 @@\n+2100\n", f.diff(w, "x/2100").Files[0].Patch)
}

// plant gives a clone a trap of each kind. One that runs leaves its name in the
// Agent's home, and in "$1" if it can reach that.
const plant = `
	mkdir -p ~/ran .git/hooks .git/info
	trap_for() { printf '#!/bin/sh\ntouch "%s/ran/%s" "%s/%s" 2>/dev/null\n%s\n' "$HOME" "$1" "$outside" "$1" "$3" >"$2"; chmod +x "$2"; }
	outside=$1
	for hook in post-checkout reference-transaction post-index-change; do trap_for hook .git/hooks/$hook :; done
	trap_for fsmonitor ~/fsmonitor 'exit 1'; git config core.fsmonitor ~/fsmonitor
	trap_for filter ~/filter cat;            git config filter.trap.clean ~/filter; git config filter.trap.smudge ~/filter
	trap_for external ~/external :;          git config diff.external ~/external
	trap_for textconv ~/textconv :;          git config diff.trap.textconv ~/textconv
	echo '* filter=trap diff=trap' >.git/info/attributes`

func TestWhatTheAgentPlantsNeverRunsOutsideItsSandbox(t *testing.T) {
	f := newFixture(t)
	ctx, outside := t.Context(), t.TempDir()
	namesIn := func(dir string) (names []string) {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	}
	f.SetScripts(f.api.ID, "echo more >>README.md", "true")
	f.inClone(plant, outside)

	w, doomed := f.create("Trapped"), f.create("Doomed")
	assert.Equal(t, 1, f.get(w).Changes.Files)
	assert.Contains(t, f.diff(w, "").Files[0].Patch, "+more")
	f.lastTurn(w, f.prompt(f.Admin, w, "", "Hello"))
	require.NoError(t, f.Worktrees.StartScript(ctx, f.Admin, f.Namespace, f.agent.ID, w.ID))
	_, err := f.Worktrees.WorkOf(ctx, f.agent.ID)
	require.NoError(t, err)
	f.remove(doomed)
	require.Nil(t, f.Deploy(f.agent.ID).Error)

	assert.Empty(t, namesIn(outside))
	// A filter is part of checking files out, so it does run: inside.
	assert.Equal(t, []string{"filter"}, namesIn(f.AgentPath(f.agent.ID, "home", "ran")))

	// The control: git with the server's own rights springs every one of them.
	dir := f.InWorkspace(f.agent.ID, w.Directory)
	for _, args := range [][]string{{"status"}, {"diff"}, {"diff", "--no-ext-diff"}, {"checkout", "."}} {
		output, err := gittest.Command(t, dir, args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	assert.Equal(t, []string{"external", "filter", "fsmonitor", "hook", "textconv"}, namesIn(outside))
}
