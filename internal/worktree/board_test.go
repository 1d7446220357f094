package worktree_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/repository"
	"berth/internal/worktree"
)

func (f *fixture) board() (names map[string][]string, order []string) {
	f.t.Helper()
	board, err := f.Worktrees.Board(f.t.Context(), f.Admin, f.Namespace, f.agent.ID)
	require.NoError(f.t, err)
	names = map[string][]string{}
	for _, section := range board.Sections {
		order = append(order, section.Name)
		for _, card := range section.Cards {
			names[section.Name] = append(names[section.Name], card.Name)
		}
	}
	return names, order
}

func TestCardsSayWhatGitSeesWithOneCommandForAll(t *testing.T) {
	f := newFixture(t)
	busy, switched, stale, broken := f.create("Busy"), f.create("Switched"), f.create("Stale"), f.create("Broken")
	f.upstream.Commit("main", map[string]string{"theirs": "x\n"})
	f.in(busy, `git fetch -q; echo 1 >committed; echo ignored >.gitignore; commit; commit; echo 2 >>README.md; echo 3 >untracked; touch ignored`)
	f.in(switched, `git switch -qc experiment`)
	f.in(stale, `rm -rf "$PWD"`)
	// The workspace as a repository must not stand in for one that lost its .git.
	f.in(broken, `rm .git; git init -q ../..`)
	var commands atomic.Int32
	f.faults.At(apptest.BeforeExec, func(context.Context) error { commands.Add(1); return nil })

	cards, err := f.Worktrees.List(t.Context(), f.Admin, f.Namespace, f.agent.ID)
	require.NoError(t, err)
	assert.EqualValues(t, 1, commands.Load())
	assert.Equal(t, &worktree.Changes{Files: 4, Ahead: 2, Behind: 1}, cards[0].Changes)
	assert.Equal(t, &worktree.Changes{Behind: 1, SwitchedTo: "experiment"}, cards[1].Changes)
	assert.Equal(t, []worktree.State{worktree.Stale, worktree.Ready}, []worktree.State{cards[2].State, cards[3].State})
	assert.Nil(t, cards[3].Changes)
	assert.Equal(t, "?? untracked", f.in(busy, `git status --porcelain untracked`), "looking changed the index")

	_, err = f.Worktrees.Prompt(t.Context(), f.Admin, f.Namespace, f.agent.ID, stale.ID, chat.Input{Message: "Hello"})
	assert.Contains(t, faulttest.Require(t, err, fault.ResourceConflict), "is gone")

	// Worktrees outlive the Agent's access, and even the repository and the workspace.
	f.SetRepositories(f.agent.ID, repository.Read)
	require.Nil(t, f.Deploy(f.agent.ID).Error)
	require.NoError(t, f.Repositories.Delete(t.Context(), f.Admin, f.Namespace, f.api.ID))
	assert.Equal(t, "api", f.get(busy).RepositoryRef)
	assert.Equal(t, 4, f.get(busy).Changes.Files)
	f.StopAgent(f.agent.ID)
	require.NoError(t, os.RemoveAll(f.InWorkspace(f.agent.ID, "")))
	assert.Equal(t, worktree.Stale, f.get(busy).State)
	assert.False(t, f.workIn(busy).AtRisk())
	f.remove(busy)
}

func TestViewersShareOneLookAndHearOfChanges(t *testing.T) {
	f := newFixture(t)
	w := f.create("Watched")
	require.NoError(t, os.WriteFile(f.InWorkspace(f.agent.ID, w.Directory+"/new"), nil, 0o600))
	var commands atomic.Int32
	arrived, released := make(chan struct{}), make(chan struct{})
	restore := f.faults.At(apptest.BeforeExec, func(context.Context) error {
		if commands.Add(1) == 1 {
			close(arrived)
		}
		<-released
		return nil
	})

	// They ask until the last look is old, and go on being answered while the next is held.
	var viewers sync.WaitGroup
	for range 10 {
		viewers.Go(func() {
			for answers := 0; answers < 20; {
				card, err := f.Worktrees.Glance(t.Context(), f.Admin, f.Namespace, f.agent.ID, w.ID)
				if err != nil || card.Changes.Files > 0 {
					t.Errorf("a viewer got %+v, %v", card.Changes, err)
					return
				}
				select {
				case <-arrived:
					answers++
				case <-time.After(worktree.PollInterval / 10):
				}
			}
		})
	}
	viewers.Wait()
	assert.EqualValues(t, 1, commands.Load())
	close(released)
	restore()
	f.AwaitCard(f.agent.ID, w.ID, "the new file", func(c worktree.Card) bool { return c.Changes.Files == 1 })

	f.faults.Fail(apptest.BeforeExec, errors.New("no sandbox"))
	assert.Nil(t, f.get(w).Changes, "the card is still shown")
}

func TestCardsMoveBetweenSectionsThatPeopleName(t *testing.T) {
	f := newFixture(t)
	b, a := f.create("b"), f.create("A")
	move := func(w worktree.Worktree, section string) error {
		_, err := f.Worktrees.Move(t.Context(), f.Admin, f.Namespace, f.agent.ID, w.ID, section)
		return err
	}

	require.NoError(t, errors.Join(move(b, "Parked <b>"), move(a, "PARKED <B>")))
	names, order := f.board()
	assert.Equal(t, map[string][]string{"Parked <b>": {"b", "A"}}, names)
	assert.Equal(t, []string{"In progress", "In review", "Done", "Parked <b>"}, order)

	require.NoError(t, errors.Join(move(b, "done"), move(a, "In review")))
	names, order = f.board()
	assert.Equal(t, map[string][]string{"In review": {"A"}, "Done": {"b"}}, names)
	assert.Len(t, order, 3)
	faulttest.Require(t, move(a, ""), fault.InvalidRequest, "/section")

	first, err := f.Worktrees.Page(t.Context(), f.Admin, f.Namespace, f.agent.ID, db.Range{Limit: 1})
	require.NoError(t, err)
	second, err := f.Worktrees.Page(t.Context(), f.Admin, f.Namespace, f.agent.ID, db.Range{Limit: 1, Cursor: first.Next})
	require.NoError(t, err)
	assert.Equal(t, []string{"A", "b", ""}, []string{first.Items[0].Name, second.Items[0].Name, second.Next})
}
