package worktree_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/chat"
	"berth/internal/checkout"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
	"berth/internal/worktree"
)

// remove takes the steps of a deletion, and checks that nothing remains.
func (f *fixture) remove(w worktree.Worktree) {
	f.t.Helper()
	ctx := f.t.Context()
	for range 2 {
		require.NoError(f.t, f.Worktrees.MarkDeleting(ctx, w))
		require.NoError(f.t, f.Worktrees.Halt(ctx, w))
		require.NoError(f.t, f.Worktrees.Remove(ctx, w))
	}
	assert.Empty(f.t, f.remains(w))
	require.NoError(f.t, f.Worktrees.Forget(ctx, w))
}

func (f *fixture) remains(w worktree.Worktree) []string {
	f.t.Helper()
	remains, err := f.Worktrees.Remains(f.t.Context(), w)
	require.NoError(f.t, err)
	return remains
}

func (f *fixture) workIn(w worktree.Worktree) worktree.Work {
	f.t.Helper()
	work, err := f.Worktrees.WorkIn(f.t.Context(), w)
	require.NoError(f.t, err)
	return work
}

func TestRemovalCopesWithWhatTheAgentDid(t *testing.T) {
	f := newFixture(t)
	f.inClone(`mkdir ~/outside; echo kept >~/outside/file; git branch theirs`)
	for name, script := range map[string]string{
		"nothing":                         `:`,
		"a pushed branch":                 `commit; git push -q`,
		"read-only folders":               `mkdir -p a/b; touch a/b/c; chmod 0 a/b; chmod 500 a .`,
		"a link out":                      `ln -s ~/outside link`,
		"a link in the directory's place": `dir=$PWD; cd ..; rm -rf "$dir"; ln -s ~/outside "$dir"`,
		"the directory removed":           `rm -rf "$PWD"`,
		"git's record removed":            `rm -rf "$clone/.git/worktrees"`,
		"another branch checked out":      `git switch -q theirs`,
		"its branch an alias of main":     `git symbolic-ref "$(git symbolic-ref HEAD)" refs/heads/main`,
		"an add that was cut short":       `echo initializing >"$(git rev-parse --git-dir)/locked"; touch "$clone/.git/$(git symbolic-ref HEAD).lock"`,
	} {
		t.Log(name)
		w := f.create(name)
		f.in(w, script)
		f.remove(w)
		f.assertNothingLeft()
		assert.Equal(t, "main\ntheirs\nkept\n# api", f.inClone(`git branch --format='%(refname:short)'; cat ~/outside/file README.md`))
		assert.NotContains(t, f.inClone(`cat .git/config`), w.ID)
		require.ErrorIs(t, f.Worktrees.Forget(t.Context(), w), worktree.ErrMissing)
		require.ErrorIs(t, f.Worktrees.MarkDeleting(t.Context(), w), worktree.ErrMissing)
	}
}

func TestRemovalThatIsRefusedTouchesNothingAndCanBeRetried(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct{ obstacle, says, mend string }{
		{`git worktree lock .`, "is locked", `git worktree unlock "$1"`},
		{`own=$(git branch --show-current); git switch -q --detach; git -C "$clone" switch -q "$own"`, "It is in: " + checkout.Dir(f.api.ID), `git switch -q main`},
	} {
		w := f.create("Held")
		f.in(w, c.obstacle)
		err := f.Worktrees.Remove(t.Context(), w)
		require.ErrorContains(t, err, c.says)
		assert.True(t, fault.Is(err, fault.ResourceConflict))
		assert.Len(t, f.remains(w), 3)

		f.inClone(c.mend, w.ID)
		f.remove(w)
	}
}

func TestMarkedWorktreeIsHaltedAndTakesNoNewWork(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.SetScripts(f.api.ID, "", "sleep 1000")
	w := f.create("Busy")
	prompt := func() error {
		_, err := f.Worktrees.Prompt(ctx, f.Admin, f.Namespace, f.agent.ID, w.ID, chat.Input{Message: harnesstest.Hang})
		return err
	}
	start := func() error { return f.Worktrees.StartScript(ctx, f.Admin, f.Namespace, f.agent.ID, w.ID) }
	require.NoError(t, prompt())
	require.NoError(t, start())
	assert.Len(t, f.remains(w), 5)

	require.NoError(t, f.Worktrees.MarkBlocked(ctx, w, "It would not go"))
	require.NoError(t, f.Worktrees.Halt(ctx, w))
	assert.Len(t, f.remains(w), 3)
	assert.Equal(t, "It would not go", f.get(w).Reason)
	require.ErrorContains(t, prompt(), "is being removed")
	require.ErrorContains(t, start(), "is being removed")

	require.NoError(t, f.Worktrees.Unmark(ctx, w))
	require.NoError(t, prompt())
	f.remove(w)
	assert.Zero(t, f.Count("chat_turns")+f.Count("worktree_sessions"))
}

func TestWorkThatWouldBeLostIsFoundWhileTheAgentIsStopped(t *testing.T) {
	f := newFixture(t)
	pushed, dirty, detached, stale, broken := f.create("Pushed"), f.create("Dirty"), f.create("Detached"), f.create("Stale"), f.create("Broken")
	f.in(pushed, `commit; git push -q`)
	f.in(dirty, `commit dirty; echo more >>README.md; mkdir new; touch new/é "new/two
lines"`)
	f.in(detached, `git switch -q --detach; commit one; commit two`)
	f.in(stale, `commit stale; rm -rf "$PWD"`)
	f.in(broken, `rm .git`)
	f.inClone(`git switch -qc side; commit side; git switch -q main; echo x >README.md; git stash -q; touch loose`)
	f.StopAgent(f.agent.ID)

	assert.False(t, f.workIn(pushed).AtRisk())
	assert.Equal(t, worktree.Work{
		WorktreeID: dirty.ID, Name: "Dirty", Directory: dirty.Directory, Branches: []string{dirty.Branch},
		Uncommitted: 3, Files: []string{"README.md", `"new/two\nlines"`, "new/é"}, Unpushed: 1,
	}, f.workIn(dirty))
	assert.Equal(t, 2, f.workIn(detached).Unpushed)
	assert.Equal(t, 1, f.workIn(stale).Unpushed)
	assert.True(t, f.workIn(broken).Unreadable)

	all, err := f.Worktrees.WorkOf(t.Context(), f.agent.ID)
	require.NoError(t, err)
	require.Len(t, all, 6)
	assert.Equal(t, worktree.Work{
		Name: "api", Directory: checkout.Dir(f.api.ID), Branches: []string{"main", "side"}, Uncommitted: 1, Files: []string{"loose"}, Unpushed: 2,
	}, all[5])

	for _, w := range []worktree.Worktree{pushed, dirty, detached, stale, broken} {
		f.remove(w)
	}
	f.assertNothingLeft()
}
