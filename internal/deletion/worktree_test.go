package deletion_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/naming"
	"berth/internal/worktree"
)

var whole = []string{"card", "directory", "record", "branch"}

func TestAWorktreeGoesWholeAndAlone(t *testing.T) {
	c := startCoding(t)
	api := c.api()
	pushed, own, stale, bystander := c.worktree("Pushed"), c.worktree("Own"), c.worktree("Stale"), c.worktree("Bystander")
	path := "/agents/" + c.agent.ID + "/worktrees/"

	c.in(pushed.Directory, `commit Done; git push -q`)
	preview := api.Get(path + pushed.ID + "/deletion-preview").Expect(http.StatusOK)
	assert.Contains(t, preview.JSON("data.goes"), pushed.Branch)
	assert.Equal(t, "false", preview.JSON("data.needsForce"))
	api.Delete(path + pushed.ID).Expect(http.StatusNoContent)
	assert.Empty(t, c.PartsOf(pushed))
	assert.Contains(t, c.upstream.Branches(), pushed.Branch)
	api.Delete(path + pushed.ID).Refused(fault.NotFound)
	api.Delete(path + naming.NewID("wt")).Refused(fault.NotFound)

	neighbour := c.Agent("Neighbour")
	faulttest.Require(t, c.Deletions.DeleteWorktree(t.Context(), neighbour.Principal(), c.Namespace, c.agent.ID, own.ID, true), fault.Forbidden)
	faulttest.Require(t, c.Deletions.DeleteWorktree(t.Context(), neighbour.Principal(), c.Namespace, neighbour.ID, own.ID, true), fault.NotFound)
	require.NoError(t, c.Deletions.DeleteWorktree(t.Context(), c.agent.Principal(), c.Namespace, c.agent.ID, own.ID, false))
	assert.Empty(t, c.PartsOf(own))
	assert.Equal(t, 2, c.Count(`audit_events WHERE action = 'delete-worktree' AND actor_id = ?`, c.agent.ServicePrincipalID))

	c.StopAgent(c.agent.ID)
	require.NoError(t, os.RemoveAll(c.InWorkspace(c.agent.ID, stale.Directory)))
	require.NoError(t, c.deleteWorktree(stale))
	assert.Empty(t, c.PartsOf(stale))

	assert.Equal(t, whole, c.PartsOf(bystander))
	assert.Equal(t, "main", c.in(c.clone(), `test -f README.md; git branch --show-current`))
}

func TestAWorktreesUnsavedWorkIsLostOnlyByForce(t *testing.T) {
	c := startCoding(t)
	uncommitted, unpushed := c.worktree("Uncommitted"), c.worktree("Unpushed")
	c.in(uncommitted.Directory, `echo draft >notes.md`)
	c.in(unpushed.Directory, `commit One; commit Two`)

	path := "/agents/" + c.agent.ID + "/worktrees/"
	assert.Contains(t, c.api().Delete(path+unpushed.ID).Refused(fault.ResourceConflict, "/force"), "2 unpushed commits in “Unpushed”")
	assert.Equal(t, whole, c.PartsOf(unpushed))
	c.api().Delete(path + unpushed.ID + "?force=true").Expect(http.StatusNoContent)
	assert.Empty(t, c.PartsOf(unpushed))

	tab := c.Browser(c.Admin).Open(path + uncommitted.ID + "/deletion")
	assert.Contains(t, tab.Text("#unsaved"), "1 uncommitted change notes.md")
	assert.Equal(t, http.StatusConflict, tab.Press("Delete worktree").Status)
	assert.Contains(t, tab.Error("#force"), "Tick the box")
	assert.Equal(t, whole, c.PartsOf(uncommitted))
	tab.Tick("#force", true).Press("Delete worktree")
	assert.Equal(t, deletion.Deleted, c.AwaitWorktreeDeletion(c.agent.ID, uncommitted.ID).State)
	assert.Empty(t, c.PartsOf(uncommitted))
}

func TestWorkThatIsDoneWhileAWorktreeStopsCallsItsDeletionOff(t *testing.T) {
	c := startCoding(t)
	w := c.worktree("Busy")
	c.driver.At(apptest.BeforeStopGroup, func(context.Context) error {
		return os.WriteFile(c.InWorkspace(c.agent.ID, w.Directory+"/late.md"), []byte("only copy"), 0o600)
	})

	faulttest.Require(t, c.deleteWorktree(w), fault.ResourceConflict, "/force")

	assert.Equal(t, "only copy", c.in(w.Directory, `cat late.md`))
	after, err := c.Worktrees.Load(t.Context(), c.agent.ID, w.ID)
	require.NoError(t, err)
	assert.Equal(t, worktree.Ready, after.State)
}

func TestAFailedStepOfAWorktreeSaysWhatRemainsAndARetryFinishes(t *testing.T) {
	c := startCoding(t)
	injected := errors.New("injected fault")
	for name, each := range map[string]struct {
		breaker func(worktree.Worktree) (mend func())
		step    deletion.Step
		cause   string
		left    []string
	}{
		"a script that will not stop": {
			func(worktree.Worktree) func() { return c.driver.Fail(apptest.BeforeStopGroup, injected) }, deletion.StepStop, "log", whole,
		},
		"a locked worktree": {
			func(w worktree.Worktree) func() {
				c.in(w.Directory, `git worktree lock .`)
				return func() { c.in(w.Directory, `git worktree unlock .`) }
			}, deletion.StepRemove, "worktree unlock", whole,
		},
		"a directory that comes back": {
			func(w worktree.Worktree) func() {
				return c.driver.At(apptest.AfterExec, func(context.Context) error { return os.MkdirAll(c.InWorkspace(c.agent.ID, w.Directory), 0o700) })
			}, deletion.StepVerify, "still there", []string{"card", "directory"},
		},
		"the last write": {
			func(worktree.Worktree) func() { return c.FailWrites("DELETE ON worktrees") }, deletion.StepVerify, "log", []string{"card"},
		},
	} {
		w := c.worktree(name)
		path := "/agents/" + c.agent.ID + "/worktrees/" + w.ID
		mend := each.breaker(w)

		message := c.api().Delete(path).Refused(fault.DependencyUnavailable)

		assert.Equal(t, each.left, c.PartsOf(w), name)
		assert.Contains(t, message, each.step.Label(), name)
		assert.Contains(t, message, each.cause, name)
		assert.NotContains(t, message, "injected", name)
		tab := c.Browser(c.Admin).Open(path + "/deletion")
		assert.Equal(t, "Deletion blocked", tab.Text("#agent-status"), name)
		assert.Len(t, tab.Texts(".remaining li"), len(each.left), name)
		for _, shown := range tab.Texts(".remaining li") {
			assert.Contains(t, message, shown, name)
		}
		assert.Equal(t, 1, c.Count(`worktrees WHERE state = ?`, worktree.Blocked), name)

		mend()
		tab.Press("Retry deletion")
		assert.Equal(t, deletion.Deleted, c.AwaitWorktreeDeletion(c.agent.ID, w.ID).State, name)
		assert.Empty(t, c.PartsOf(w), name)
	}
}

func TestWorkThatIsDoneInABlockedWorktreeStillCounts(t *testing.T) {
	c := startCoding(t)
	w := c.worktree("Locked")
	c.in(w.Directory, `git worktree lock .`)
	faulttest.Require(t, c.deleteWorktree(w), fault.DependencyUnavailable)

	c.in(w.Directory, `git worktree unlock .; commit Meanwhile`)

	faulttest.Require(t, c.deleteWorktree(w), fault.ResourceConflict, "/force")
	assert.Equal(t, whole, c.PartsOf(w))
}

func TestDeletionsOfOneWorktreeJoinAndEndItsScript(t *testing.T) {
	c := startCoding(t)
	c.SetScripts(c.repository.ID, "", `trap '' TERM; echo up; while :; do sleep 1; done`)
	w := c.worktree("Served")
	require.NoError(t, c.Worktrees.StartScript(t.Context(), c.Admin, c.Namespace, c.agent.ID, w.ID))
	c.AwaitCard(c.agent.ID, w.ID, "the script's output", func(card worktree.Card) bool { return card.Run != nil && card.Run.Output != "" })
	require.NotEmpty(t, c.ProcessesIn(w))
	stopping, stop := c.driver.Hold(apptest.BeforeStopGroup)

	var first sync.WaitGroup
	first.Go(func() { assert.NoError(t, c.deleteWorktree(w)) })
	<-stopping
	for range 3 {
		require.NoError(t, c.Deletions.RequestWorktree(t.Context(), c.Admin, c.Namespace, c.agent.ID, w.ID, false))
	}
	stop()
	first.Wait()

	assert.Empty(t, c.PartsOf(w))
	assert.Equal(t, 1, c.Count(`river_job WHERE args ->> 'work' = 'delete-worktree'`))
	assert.Empty(t, c.ProcessesIn(w))
}

func TestAWorktreeThatGoesToTheTrashWithItsAgentIsNotReportedAsDeleted(t *testing.T) {
	c := startCoding(t)
	w := c.worktree("Overtaken")
	stopping, stop := c.driver.Hold(apptest.BeforeStopGroup)
	outcome := make(chan error)
	go func() { outcome <- c.deleteWorktree(w) }()
	<-stopping

	require.Equal(t, deletion.Deleted, c.DeleteAgent(c.agent.ID).State)

	require.Error(t, <-outcome)
	stop()
	c.restore(c.agent.ID)
	assert.Equal(t, whole, c.PartsOf(w))
	assert.Equal(t, deletion.Failed, c.AwaitWorktreeDeletion(c.agent.ID, w.ID).State)
	require.NoError(t, c.deleteWorktree(w))
	assert.Empty(t, c.PartsOf(w))
}

func TestTheJobOfAWorktreeAuthorizesTheRequesterAgain(t *testing.T) {
	c := startCoding(t)
	w := c.worktree("Kept")
	operator := c.Actor("Leaver", access.Operator, access.Agent(c.Namespace, c.agent.ID))
	c.Trigger(`AFTER INSERT ON worktree_deletions`, `DELETE FROM access_bindings WHERE subject_id = new.requested_by`)

	err := c.Deletions.DeleteWorktree(t.Context(), operator, c.Namespace, c.agent.ID, w.ID, false)

	require.ErrorContains(t, err, "permission “operate”")
	assert.Equal(t, whole, c.PartsOf(w))
}
