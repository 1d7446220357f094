package app_test

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/deletion"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/web/webtest"
)

// removal is what a [deletionMoment] is a time in.
type removal int

const (
	ofAgent removal = iota
	ofWorktree
	restoring
	purging
)

// deletionMoment is a time at which Berth is killed, after points were reached in turn.
type deletionMoment struct {
	removal
	points []apptest.Point
}

func during(r removal, points ...apptest.Point) deletionMoment { return deletionMoment{r, points} }

// A worktree's steps run three commands: they look for work, remove, and look at what remains.
var deletionMoments = map[string]deletionMoment{
	"Agent queued":             during(ofAgent),
	"Agent being revoked":      during(ofAgent, apptest.BeforeObserve),
	"Agent being stopped":      during(ofAgent, apptest.BeforeStop),
	"Agent being trashed":      during(ofAgent, apptest.BeforeTrash),
	"Agent trashed":            during(ofAgent, apptest.AfterTrash),
	"Agent being verified":     during(ofAgent, apptest.AfterTrash, apptest.BeforeInspect),
	"Agent being forgotten":    during(ofAgent, apptest.AfterTrash, apptest.BeforeObserve),
	"worktree queued":          during(ofWorktree),
	"worktree being stopped":   during(ofWorktree, apptest.BeforeStopGroup),
	"worktree being looked at": during(ofWorktree, apptest.AfterExec),
	halfRemoved:                during(ofWorktree, apptest.AfterExec, apptest.BeforeExec),
	"worktree removed":         during(ofWorktree, apptest.AfterExec, apptest.AfterExec),
	"worktree verified":        during(ofWorktree, apptest.AfterExec, apptest.AfterExec, apptest.AfterExec),
	"restore begun":            during(restoring, apptest.BeforeRestore),
	"restore with files":       during(restoring, apptest.AfterRestore),
	"restore writing rows":     during(restoring, apptest.AfterRestore, apptest.BeforeObserve),
	"purge queued":             during(purging),
	"purge without rows":       during(purging, apptest.BeforePurge),
}

const halfRemoved = "worktree half removed"

func (m deletionMoment) reach(ctx context.Context, berth *app.App, driver *apptest.Interceptor, v victim) (err error) {
	proceed := func() error { return berth.Start(ctx) }
	switch m.removal {
	case ofAgent:
		err = remove(ctx, berth, v.subject)
	case ofWorktree:
		err = berth.Deletions.RequestWorktree(ctx, v.Actor, v.NamespaceID, v.AgentID, v.WorktreeID, false)
	case purging:
		_, err = berth.Deletions.Purge(ctx, v.Actor, v.NamespaceID, v.AgentID)
	case restoring:
		proceed = func() error {
			go func() {
				_, err := berth.Deletions.Restore(ctx, v.Actor, v.NamespaceID, v.AgentID, nil)
				panic(err) // It is held until the kill.
			}()
			return nil
		}
	}
	if err != nil {
		return err
	}
	return pass(driver, m.points, proceed)
}

// atEachMoment runs test for each moment of one kind, with a victim that lacks only its subject.
func atEachMoment(t *testing.T, kind removal, test func(*testing.T, *webtest.Site, victim)) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a server process for each moment")
	}
	t.Parallel()
	for name, m := range deletionMoments {
		if m.removal != kind {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
			test(t, first, victim{
				DataDir: first.Installation.Dir, ProviderURL: first.Provider.URL, Moment: name,
				subject: subject{Actor: first.Admin, NamespaceID: first.Namespace},
			})
		})
	}
}

func (v victim) successor(t *testing.T) *apptest.Berth {
	t.Helper()
	return apptest.New(t, apptest.Options{WithoutSchema: true, DataDir: v.DataDir})
}

func TestAnAgentsDeletionFinishesAfterAKillAtEachStep(t *testing.T) {
	atEachMoment(t, ofAgent, func(t *testing.T, first *webtest.Site, v victim) {
		a := first.Agent("Triage")
		v.AgentID = a.ID
		first.Shutdown()
		// This one leaves a child that only the deletion can end.
		running := v
		running.Moment = "running"
		running.kill(t)
		require.True(t, slices.ContainsFunc(harnesstest.Processes(t, a.ID), harnesstest.Process.IsStubbornChild))

		v.kill(t)

		b := v.successor(t)
		goes(t, b, a.ID)
		b.AssertDisarmed(a)
		_, err := b.Deletions.Restore(t.Context(), b.Admin, b.Namespace, a.ID, nil)
		require.NoError(t, err)
		assert.FileExists(t, b.InWorkspace(a.ID, "IDENTITY.md"))
	})
}

func TestAWorktreesDeletionFinishesAfterAKillAtEachStep(t *testing.T) {
	atEachMoment(t, ofWorktree, func(t *testing.T, first *webtest.Site, v victim) {
		first.Repository("api", gittest.New(t).Repo("api").URL)
		v.AgentID = first.RunningAgentWith("Coder", repository.Contribute, "api").ID
		w := first.Worktree(v.AgentID, "api", "Fix").Worktree
		v.WorktreeID = w.ID
		first.StopAgent(v.AgentID)
		first.Shutdown()

		v.kill(t)
		if v.Moment == halfRemoved {
			require.NoError(t, os.Remove(first.InWorkspace(v.AgentID, worktree.Dir(w.ID)+"/README.md")))
		}

		b := v.successor(t)
		assert.Equal(t, deletion.Deleted, b.AwaitWorktreeDeletion(v.AgentID, w.ID).State)
		assert.Empty(t, b.PartsOf(w))
		assert.Empty(t, b.ProcessesIn(w))
	})
}

func TestARestoreThatIsKilledLeavesTheAgentWholeInTheTrash(t *testing.T) {
	atEachMoment(t, restoring, func(t *testing.T, first *webtest.Site, v victim) {
		v.AgentID = first.RunningAgent("Triage").ID
		first.DeleteAgent(v.AgentID)
		first.Shutdown()

		v.kill(t)

		b := v.successor(t)
		b.Await(v.AgentID, "the restore to be undone", func() bool { return b.Count(`trash WHERE state = ?`, deletion.Kept) == 1 })
		b.AssertVacated(v.AgentID)
		assert.Zero(t, b.Count(`agents`))
		restored, err := b.Deletions.Restore(t.Context(), b.Admin, b.Namespace, v.AgentID, nil)
		require.NoError(t, err)
		assert.Empty(t, restored.Dropped)
		assert.FileExists(t, b.InWorkspace(v.AgentID, "IDENTITY.md"))
	})
}

func TestAPurgeFinishesAfterAKill(t *testing.T) {
	atEachMoment(t, purging, func(t *testing.T, first *webtest.Site, v victim) {
		v.AgentID = first.RunningAgent("Triage").ID
		first.DeleteAgent(v.AgentID)
		first.Shutdown()

		v.kill(t)

		b := v.successor(t)
		assert.Zero(t, b.AwaitPurge(v.AgentID))
		assert.Empty(t, b.Trashed(v.AgentID))
	})
}
