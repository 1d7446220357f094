package deletion_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/compute"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
	"berth/internal/worktree"
)

func TestADeletionEndsAnAnswerAScriptAndAPushThatAreUnderWay(t *testing.T) {
	c := startCoding(t)
	ctx, id := t.Context(), c.agent.ID
	c.SetScripts(c.repository.ID, "", `trap '' TERM; echo up; while :; do sleep 1; done`)
	w := c.worktree("Fix")
	c.in(w.Directory, `commit Only here`)
	require.NoError(t, c.Worktrees.StartScript(ctx, c.Admin, c.Namespace, id, w.ID))
	c.AwaitCard(id, w.ID, "the script's output", func(card worktree.Card) bool { return card.Run != nil && card.Run.Output != "" })
	turn, err := c.Chats.Send(ctx, c.Admin, c.Namespace, id, chat.Input{Message: harnesstest.Hang})
	require.NoError(t, err)
	pushing, givenUp := make(chan struct{}), make(chan struct{})
	restoreHost := c.host.Intercept(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			c.host.Serve(w, r)
			return
		}
		close(pushing)
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
		close(givenUp)
	})
	var push sync.WaitGroup
	push.Go(func() {
		status, _ := c.Driver.Exec(ctx, id, compute.Command{Args: []string{"git", "-C", w.Directory, "push"}})
		assert.NotZero(t, status)
	})
	<-pushing

	require.Equal(t, deletion.Deleted, c.DeleteAgent(id).State)

	c.AssertVacated(id, c.driver.Ports(id)...)
	c.AssertDisarmed(c.agent)
	assert.Empty(t, c.ProcessesIn(w))
	push.Wait()
	<-givenUp
	assert.Equal(t, []string{"main"}, c.upstream.Branches())

	restoreHost()
	c.restore(id)
	c.AwaitCard(id, w.ID, "the script to show as ended", func(card worktree.Card) bool { return card.Run.State != worktree.ScriptRunning })
	require.Nil(t, c.Deploy(id).Error)
	_, err = c.Chats.Send(ctx, c.Admin, c.Namespace, id, chat.Input{Message: "again", Session: turn.Session})
	require.NoError(t, err)
	c.in(w.Directory, `git push -q`)
	assert.Contains(t, c.upstream.Branches(), w.Branch)
}

func TestADeletionAmidDeploysChatAndOtherDeletionsEndsClean(t *testing.T) {
	c := startCoding(t)
	ctx, id := t.Context(), c.agent.ID
	deploy := func() error { _, err := c.Deployments.Deploy(ctx, c.Admin, c.Namespace, id); return err }
	say := func() error {
		_, err := c.Chats.Send(ctx, c.Admin, c.Namespace, id, chat.Input{Message: "hello"})
		return err
	}
	remove := func() error { _, err := c.Deletions.Request(ctx, c.Admin, c.Namespace, id); return err }
	branch := func() error {
		_, err := c.Worktrees.Begin(ctx, c.Admin, c.Namespace, id, worktree.Input{RepositoryRef: "api", Name: "Late"})
		return err
	}
	force := func() error {
		_, err := c.Deletions.Confirm(ctx, c.Admin, c.Namespace, id, deletion.Consent{Force: true})
		return err
	}

	var racers sync.WaitGroup
	for _, race := range []func() error{say, branch, deploy, remove, force, say, deploy, force} {
		racers.Go(func() {
			assert.NoError(t, fault.Ignore(race(), fault.AgentDeleting, fault.NotFound, fault.ResourceConflict))
		})
	}
	racers.Wait()

	require.Equal(t, deletion.Deleted, c.AwaitDeletion(id).State)
	c.AssertVacated(id, c.driver.Ports(id)...)
	c.AssertDisarmed(c.agent)
	assert.Equal(t, 1, c.Count(`river_job WHERE args ->> 'work' = 'delete'`))
	assert.Equal(t, agent.Stopped, c.restore(id).Runtime.Status)
}

func TestWhatWasUnderWayHasEndedInARestoredAgent(t *testing.T) {
	c := startCoding(t)
	id := c.agent.ID
	w := c.worktree("Fix")
	c.Say(id, "hello")
	trashed, proceed := c.driver.Hold(apptest.AfterTrash)
	_, err := c.Deletions.Request(t.Context(), c.Admin, c.Namespace, id)
	require.NoError(t, err)
	<-trashed
	// As when their ends are recorded only after the Agent's rows have gone.
	c.Exec(`UPDATE chat_turns SET state = ?`, chat.Answering)
	c.Exec(`UPDATE worktrees SET state = ?1, setup = json_object('state', ?2), run = json_object('state', ?2)`, worktree.Creating, worktree.ScriptRunning)
	proceed()
	c.AwaitDeletion(id)

	c.restore(id)

	assert.Equal(t, 1, c.Count(`chat_turns WHERE state = ?`, chat.Failed))
	_, err = c.Worktrees.Await(t.Context(), c.Admin, c.Namespace, id, w.ID)
	require.ErrorContains(t, err, "The Agent was deleted before the worktree was ready")
	assert.Equal(t, 1, c.Count(`worktrees WHERE state = 'failed' AND setup ->> 'state' = ?1 AND run ->> 'state' = ?1`, worktree.ScriptStopped))
	assert.Equal(t, []string{"card"}, c.PartsOf(w), "only the record of the failure stays")
}
