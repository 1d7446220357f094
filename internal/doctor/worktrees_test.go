package doctor_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/internal/worktree"
)

func TestCardsAndTheirDirectoriesAreComparedAndLeftAlone(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	p.Repository("api", gittest.New(t).Repo("api").URL)
	a := p.RunningAgentWith("Wren", repository.Read, "api")
	p.Worktree(a.ID, "api", "Whole")
	stale := p.Worktree(a.ID, "api", "Stale")
	p.expect(false)

	require.NoError(t, os.RemoveAll(p.InWorkspace(a.ID, stale.Directory)))
	cardless := write(t, p.InWorkspace(a.ID, worktree.Dir("own/thesis")))
	p.shutDown()

	p.expect(true, "“Stale” of “Wren”", "worktrees/own' is among")
	assert.FileExists(t, cardless)
}

func TestADeletedAgentWhoseFilesLeftTheTrashIsReported(t *testing.T) {
	p := newPatient(t, apptest.Options{})
	a := p.RunningAgent("Wren")
	p.DeleteAgent(a.ID)

	require.NoError(t, os.RemoveAll(p.Trashed(a.ID)[0]))

	p.expect(false, "is listed in the trash, but its files are not there")
}
