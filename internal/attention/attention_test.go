package attention_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/attention"
	"berth/internal/chat"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/manager/managertest"
	"berth/internal/manager/policy"
	"berth/internal/repository"
)

var errStuck = fault.New(fault.ResourceConflict, "A directory is read-only. Make it writable, then try again")

func TestEachFailedDeployIsAnnouncedOnceAndEndsWithTheNextDeploy(t *testing.T) {
	f := newFixture(t)
	a := f.Agent(`<b>&"翻译`)
	f.Runtime.Behave(harnesstest.Behavior{ExitAtStart: "cannot use " + apptest.Key})

	f.Deploy(a.ID)
	e, page := f.expect(attention.DeployFailed, `Version 1 of “<b>&"翻译” failed to deploy`)
	assert.Equal(t, "The step “Wait for the health check” failed. The runtime exited with status 78 before it was ready", e.Detail)
	assert.Contains(t, page.Text("main"), "Fix and deploy again")
	f.expectOnlyFor(f.on(a.ID, access.Viewer), f.neighbour())

	f.Deploy(a.ID)
	f.expect(attention.DeployFailed, `Version 2 of “<b>&"翻译” failed to deploy`)

	f.Runtime.Behave(harnesstest.Behavior{})
	require.Nil(t, f.Deploy(a.ID).Error)
	f.expectEnd()
}

func TestAFailedLaterDeployLastsWhileTheOldVersionRuns(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgent("Triage")
	f.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "no"})

	f.Deploy(a.ID)
	f.AwaitStatus(a.ID, agent.Running)
	f.expect(attention.DeployFailed, "Version 2 of “Triage” failed to deploy")

	f.StopAgent(a.ID)
	f.expectEnd()
}

func TestAVersionThatCannotBeReturnedToHasItsOwnEntry(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgent("Triage")
	f.driver.Fail(apptest.BeforeStart, errStuck)

	f.Deploy(a.ID)

	assert.ElementsMatch(t, []string{"Version 2 of “Triage” failed to deploy", "“Triage” could not be started again"},
		[]string{f.receiver.Next().Text("data.title"), f.receiver.Next().Text("data.title")})
}

func TestADeployThatWasStoppedIsNoFailure(t *testing.T) {
	f := newFixture(t)
	a := f.Agent("Triage")
	arrived, _ := f.driver.Hold(apptest.BeforeStart)
	v, err := f.Deployments.Deploy(t.Context(), f.Admin, f.Namespace, a.ID)
	require.NoError(t, err)
	<-arrived

	_, err = f.Deployments.Stop(t.Context(), f.Admin, f.Namespace, a.ID)

	require.NoError(t, err)
	require.Equal(t, deployment.Failed, f.AwaitVersion(a.ID, v.ID).Status)
	f.expectEnd()
}

func TestAProvisioningThatUndidItselfIsAnnouncedOnce(t *testing.T) {
	f := newFixture(t)
	provision := func(key string) {
		f.Provision(apptest.Request("Triage", apptest.Values(), apptest.KeyFrom(f.Namespace, f.Secret(key, key).ID)))
	}

	provision("sk-wrong-5b1e77c0")
	e, _ := f.expect(attention.DeployFailed, "“Triage” failed to deploy, so it was not created")
	assert.Contains(t, e.Detail, "Try the model")
	assert.NotContains(t, e.Detail, "5b1e77c0")
	f.expectOnlyFor(f.Actor("Admin", access.NamespaceAdmin, access.Namespace(f.Namespace)), f.viewer())

	provision(apptest.Key)
	f.expectEnd()
}

func TestACrashLoopIsAnnouncedButOneCrashIsNot(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgent("Triage")

	a = f.Crash(a.ID)
	f.expectEnd()
	for a.Runtime.Status == agent.Running {
		a = f.Crash(a.ID)
	}

	e, page := f.expect(attention.CrashLoop, "“Triage” keeps crashing")
	assert.Contains(t, e.Detail, "exited with status 70")
	assert.Contains(t, page.Text("main"), "Read its logs")
	f.expectOnlyFor(f.viewer(), f.neighbour())
	require.Nil(t, f.Deploy(a.ID).Error)
	f.expectEnd()
}

// stuck is a driver whose Agents can be made unable to start, as by an image that is gone.
type stuck struct {
	compute.Driver
	obstacle atomic.Pointer[string]
}

func (s *stuck) Observe(agentID string) compute.Observation {
	if obstacle := s.obstacle.Load(); obstacle != nil {
		return compute.Observation{Phase: compute.Stuck, Obstacle: *obstacle}
	}
	return s.Driver.Observe(agentID)
}

func TestAnAgentThatIsStuckIsAnnouncedUntilItRunsAgain(t *testing.T) {
	f := newFixture(t)
	f.RunningAgent("Triage")

	f.stuck.obstacle.Store(new("Its image cannot be pulled"))

	e, _ := f.expect(attention.DeployFailed, "“Triage” could not be started again")
	assert.Equal(t, "Its image cannot be pulled", e.Detail)
	f.stuck.obstacle.Store(nil)
	f.expectEnd()
}

func TestABlockedDeletionIsAnnouncedAndSoIsABlockedPurge(t *testing.T) {
	f := newFixture(t)
	a := f.Agent("Triage")
	owner, neighbour := f.on(a.ID, access.Owner), f.neighbour()
	mend := f.driver.Fail(apptest.BeforeTrash, errStuck)

	f.DeleteAgent(a.ID)
	e, page := f.expect(attention.DeletionBlocked, "“Triage” could not be deleted")
	assert.Equal(t, errStuck.Message, e.Detail)
	assert.Contains(t, page.Text("main"), errStuck.Message)
	f.expectOnlyFor(owner, neighbour)
	mend()
	require.Equal(t, deletion.Deleted, f.DeleteAgent(a.ID).State)
	f.expectEnd()

	// An Owner keeps the trash only by still being in the Namespace.
	require.NoError(t, f.Access.Bind(t.Context(), owner.ID, access.SecretUser, access.Secret(f.Namespace, f.Secret("Other", "value").ID)))
	purge := func() {
		_, err := f.Deletions.Purge(t.Context(), f.Admin, f.Namespace, a.ID)
		require.NoError(t, err)
		f.AwaitPurge(a.ID)
	}
	mend = f.driver.Fail(apptest.BeforePurge, errStuck)
	purge()
	_, page = f.expect(attention.DeletionBlocked, "“Triage” could not be removed from the trash")
	assert.Contains(t, page.Text("main"), errStuck.Message)
	f.expectOnlyFor(owner, neighbour)
	mend()
	purge()
	f.expectEnd()
}

func (f *fixture) agentWithRepository() agent.Agent {
	f.t.Helper()
	f.Repository("api", gittest.New(f.t).Repo("api").URL)
	return f.RunningAgentWith("Wren", repository.Read, "api")
}

func TestAWorktreeThatCannotBeDeletedIsForOperators(t *testing.T) {
	f := newFixture(t)
	a := f.agentWithRepository()
	card := f.Worktree(a.ID, "api", "Tides")
	remove := func() error {
		return f.Deletions.DeleteWorktree(t.Context(), f.Admin, f.Namespace, a.ID, card.ID, true)
	}
	mend := f.driver.Fail(apptest.BeforeStopGroup, errStuck)

	require.Error(t, remove())
	_, page := f.expect(attention.DeletionBlocked, "The worktree “Tides” of “Wren” could not be deleted")
	assert.Contains(t, page.Text("main"), errStuck.Message)
	f.expectOnlyFor(f.on(a.ID, access.Operator), f.viewer())

	mend()
	require.NoError(t, remove())
	f.expectEnd()
}

func TestABudgetIsAnnouncedAtItsWarningAndWhenSpent(t *testing.T) {
	f := newFixture(t)
	a := f.Agent("Triage")
	scope := access.Agent(f.Namespace, a.ID)

	f.SpendBudget(scope, 799)
	f.expectEnd()
	f.SpendBudget(scope, 1)
	e, page := f.expect(attention.BudgetWarning, "“Triage” is close to its monthly budget")
	assert.Contains(t, e.Detail, "800 of 1,000 tokens")
	assert.True(t, page.Has("#usage"))
	f.expectOnlyFor(f.on(a.ID, access.Viewer), f.neighbour())
	f.SpendBudget(scope, 100)
	f.SpendBudget(scope, 100)
	f.expect(attention.BudgetWarning, "“Triage” has spent its monthly budget")

	_, err := f.Usage.SetBudget(t.Context(), f.Admin, scope, 5000)
	require.NoError(t, err)
	f.expectEnd()

	f.SpendBudget(scope, 0)
	f.expect(attention.BudgetWarning, "“Triage” has spent its monthly budget")
	f.Exec(`UPDATE token_usage SET day = date(day, 'start of month', '-1 day')`)
	f.expectEnd()
}

func TestANamespacesBudgetIsForThoseWhoReadTheNamespace(t *testing.T) {
	f := newFixture(t)

	f.SpendBudget(access.Namespace(f.Namespace), 900)

	_, page := f.expect(attention.BudgetWarning, "The Namespace “default” is close to its monthly budget")
	assert.True(t, page.Has("#usage"))
	f.expectOnlyFor(f.viewer(), f.neighbour())
}

func TestAWaitingCallIsForWhoeverMayApproveIt(t *testing.T) {
	f := newFixture(t)
	a := f.RunningAgent("Triage")

	_, err := f.Chats.Send(t.Context(), f.Admin, f.Namespace, a.ID, chat.Input{Message: harnesstest.AskApproval("", "cat diary.md "+apptest.Key)})
	require.NoError(t, err)
	e, page := f.expect(attention.ApprovalWaiting, "“Triage” asks to call exec")
	assert.NotContains(t, e.Detail, "diary")
	f.expectOnlyFor(f.Admin, f.on(a.ID, access.Operator), f.viewer())

	page.Press("Approve")
	f.expectEnd()
}

func TestAWaitingRequestIsForTheAgentsOperators(t *testing.T) {
	f := newFixture(t)
	a := f.agentWithRepository()

	answer := managertest.Connect(t, f.Site, a.ID).Begin(t.Context(), policy.Create, managertest.Args{"repository": "api", "task": "Mend it"})
	_, page := f.expect(attention.ApprovalWaiting, "“Wren” asks: Create a worktree")
	f.expectOnlyFor(f.on(a.ID, access.Operator), f.viewer())

	page.Press("Refuse")
	assert.True(t, (<-answer).IsError)
	f.expectEnd()
}

func TestEntriesStayInTheirNamespaceAndComeInPages(t *testing.T) {
	f := newFixture(t)
	other, err := f.Namespaces.Create(t.Context(), f.Admin, "Other")
	require.NoError(t, err)
	f.SpendBudget(access.Namespace(other.ID), 900)
	for i := range 2 {
		f.SpendBudget(access.Agent(f.Namespace, f.Agent(fmt.Sprint("Spender ", i)).ID), 900)
	}
	f.driver.Fail(apptest.BeforeTrash, errStuck)
	f.DeleteAgent(f.Agent("Stuck").ID)

	first, total, err := f.Attention.List(t.Context(), f.Admin, f.Namespace, db.Range{Limit: 2})
	require.NoError(t, err)
	second, _, err := f.Attention.List(t.Context(), f.Admin, f.Namespace, db.Range{Limit: 2, Cursor: first.Next})
	require.NoError(t, err)

	assert.Equal(t, 3, total)
	assert.Equal(t, attention.DeletionBlocked, first.Items[0].Kind)
	require.Len(t, second.Items, 1)
	assert.Equal(t, f.seenBy(f.Admin)[2].ID, second.Items[0].ID)
	assert.Empty(t, second.Next)
	for range total {
		assert.Equal(t, f.Namespace, f.receiver.Next().Text("data.namespaceId"))
	}
}
