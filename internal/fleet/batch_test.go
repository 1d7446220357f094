package fleet_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/fleet"
	"berth/internal/harness/harnesstest"
	"berth/internal/naming"
)

func TestAStopAuthorizesEachAgentAndIsDoneOnlyOnceItsProcessIsGone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := append(f.running("Mine", "Seen", "Hidden"), f.Agent("Idle").ID, naming.NewID("agt"))
	ada := f.Nobody("Ada")
	f.give(ada, access.Operator, ids[0], ids[3])
	f.give(ada, access.Viewer, ids[1])
	request := fleet.Request{Action: fleet.Stop, AgentIDs: append(ids, ids[0])}

	planned, err := f.Fleet.Preview(t.Context(), ada, f.Namespace, request)
	require.NoError(t, err)
	assert.Equal(t, []fleet.Outcome{fleet.Waiting, fleet.Refused, fleet.Refused, fleet.Skipped, fleet.Refused}, outcomes(planned))
	assert.Zero(t, f.Count(`audit_events WHERE actor_id = ?`, ada.ID))

	arrived, release := f.driver.Hold(apptest.BeforeStop)
	b := f.start(ada, request)
	<-arrived
	assert.Equal(t, fleet.Working, f.get(b.ID).Items[0].Outcome)
	release()
	b = f.await(b)

	assert.Equal(t, fleet.Incomplete, b.Status)
	assert.Equal(t, "1 stopped, 3 refused, 1 skipped", b.Summary())
	assert.Equal(t, agent.Stopped, f.statusOf(ids[0]))
	assert.Equal(t, agent.Running, f.statusOf(ids[1]))
	assert.Equal(t, "Seen", b.Items[1].Name)
	assert.Contains(t, b.Items[1].Reason, "operate")
	hidden, missing := b.Items[2], b.Items[4]
	hidden.AgentID = missing.AgentID
	assert.Equal(t, missing, hidden, "a hidden Agent looks like one that does not exist")
	assert.Equal(t, 1, f.Count(`audit_events WHERE actor_id = ? AND action = 'stop' AND outcome = 'succeeded'`, ada.ID))
	assert.Equal(t, 3, f.Count(`audit_events WHERE actor_id = ? AND outcome = 'refused'`, ada.ID))
}

func TestARedeployTakesOneFirstAndGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	first := newFixture(t)
	ids := append([]string{first.Agent("Idle").ID}, first.running("A", "B", "C")...)
	arrived, _ := first.driver.Hold(apptest.AfterStart)
	b := first.start(first.Admin, fleet.Request{Action: fleet.Redeploy, AgentIDs: ids})
	<-arrived
	assert.Equal(t, []fleet.Outcome{fleet.Skipped, fleet.Working, fleet.Waiting, fleet.Waiting}, outcomes(first.get(b.ID).Items))

	first.Shutdown()
	second := open(t, first.Installation.Dir, app.Limits{})
	b = second.await(b)

	assert.Equal(t, fleet.Succeeded, b.Status)
	assert.Equal(t, "3 redeployed, 1 skipped", b.Summary())
	for _, item := range b.Items[1:] {
		assert.Equal(t, item.RevisionID, second.AwaitRunningOnce(item.AgentID).ActiveRevisionID)
		assert.Equal(t, 2, second.Count(`revisions WHERE agent_id = ?`, item.AgentID))
	}
	assert.Equal(t, agent.NotDeployed, second.statusOf(ids[0]))
}

func TestAFailedFirstRedeployHaltsTheRest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := f.running("A", "B", "C")
	f.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "bad config"})

	b := f.await(f.start(f.Admin, fleet.Request{Action: fleet.Redeploy, AgentIDs: ids}))

	assert.Equal(t, []fleet.Outcome{fleet.Failed, fleet.Halted, fleet.Halted}, outcomes(b.Items))
	assert.Contains(t, b.Items[0].Reason, "exited with status 78")
	assert.Equal(t, "Halted because “A” failed", b.Items[2].Reason)
	assert.Equal(t, len(ids)+1, f.Count(`revisions`))
	f.AwaitRunningOnce(ids[0])
}

func TestAFailureInALaterWaveHaltsTheWavesAfterIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := f.running("First", "A", "B", "C", "D", "Last")
	broken, err := f.Agents.Load(t.Context(), ids[2])
	require.NoError(t, err)
	auth := apptest.KeyFrom(f.Namespace, f.Secret("Revoked", "sk-revoked").ID)
	_, err = f.Agents.Update(t.Context(), f.Admin, f.Namespace, broken.ID, agent.Patch{HarnessAuth: &auth})
	require.NoError(t, err)

	b := f.start(f.Admin, fleet.Request{Action: fleet.Redeploy, AgentIDs: ids})

	assert.Equal(t, "Its saved changes are deployed too", b.Items[2].Reason)
	assert.Equal(t, []fleet.Outcome{fleet.Done, fleet.Done, fleet.Failed, fleet.Done, fleet.Done, fleet.Halted}, outcomes(f.await(b).Items))
}

func TestEachAgentIsLookedAtAgainWhenItsTurnComes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := f.running("First", "Taken away", "Stopped", "Last")
	ada := f.Actor("Ada", access.Builder, access.Namespace(f.Namespace))
	f.give(ada, access.Operator, ids...)
	arrived, release := f.driver.Hold(apptest.AfterStart)
	b := f.start(ada, fleet.Request{Action: fleet.Redeploy, AgentIDs: ids})
	<-arrived

	require.NoError(t, f.Access.Unbind(t.Context(), ada.ID, ids[1]))
	f.StopAgent(ids[2])
	release()

	assert.Equal(t, []fleet.Outcome{fleet.Done, fleet.Refused, fleet.Skipped, fleet.Done}, outcomes(f.await(b).Items))
	assert.Equal(t, agent.Stopped, f.statusOf(ids[2]))
}

func TestHaltingLetsTheAgentUnderWayFinish(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ids := f.running("A", "B")
	arrived, release := f.driver.Hold(apptest.AfterStart)
	b := f.start(f.Admin, fleet.Request{Action: fleet.Redeploy, AgentIDs: ids})
	<-arrived

	_, err := f.Fleet.Halt(t.Context(), f.Admin, f.Namespace, b.ID)
	require.NoError(t, err)
	release()

	assert.Equal(t, []fleet.Outcome{fleet.Done, fleet.Halted}, outcomes(f.await(b).Items))
	assert.Equal(t, 1, f.Count(`audit_events WHERE action = 'halt' AND detail = 'Redeploy 2 Agents'`))
}

func TestATransferLeavesOneOwnerAndOtherRolesAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	mine, theirs := f.Agent("Mine"), f.Agent("Theirs")
	ada, grace := f.Actor("Ada", access.Member, access.Namespace(f.Namespace)), f.Nobody("grace@example.com")
	f.give(ada, access.Owner, mine.ID)
	f.give(ada, access.Operator, mine.ID, theirs.ID)
	gone := f.Nobody("Gone")
	f.Exec(`UPDATE principals SET disabled = 1 WHERE id = ?`, gone.ID)
	request := fleet.Request{Action: fleet.Transfer, AgentIDs: []string{theirs.ID, mine.ID}}
	for _, request.Owner = range []string{"", "nobody@example.com", mine.ServicePrincipalID, gone.ID} {
		_, err := f.Fleet.Start(t.Context(), ada, f.Namespace, request)
		faulttest.Require(t, err, fault.InvalidRequest, fleet.OwnerPath)
	}

	request.Owner = " Grace@Example.com "
	b := f.await(f.start(ada, request))

	assert.Equal(t, "Transfer 2 Agents to grace@example.com", b.Title())
	assert.Equal(t, []fleet.Outcome{fleet.Refused, fleet.Done}, outcomes(b.Items))
	assert.Equal(t, 1, f.Count(`access_bindings WHERE scope_id = ? AND role_id = ?`, mine.ID, access.Owner))
	assert.Equal(t, 1, f.Count(`access_bindings WHERE subject_id = ? AND scope_id = ?`, grace.ID, mine.ID))
	assert.Equal(t, 2, f.Count(`access_bindings WHERE subject_id = ? AND role_id = ?`, ada.ID, access.Operator))
	assert.Equal(t, 1, f.Count(`audit_events WHERE action = 'transfer' AND target_id = ? AND detail = 'To grace@example.com'`, mine.ID))
}

func TestNobodyTransfersMoreThanTheyHold(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	a := f.Agent("Triage")
	sharer := f.Holder(access.Agent(f.Namespace, a.ID), "read agent", "administer agent")

	b := f.await(f.start(sharer, fleet.Request{Action: fleet.Transfer, AgentIDs: []string{a.ID}, Owner: "me"}))

	assert.Equal(t, fleet.Refused, b.Items[0].Outcome)
	assert.Contains(t, b.Items[0].Reason, "which you do not hold yourself")
	assert.Zero(t, f.Count(`access_bindings WHERE subject_id = ? AND role_id = ?`, sharer.ID, access.Owner))
}

func TestABadRequestIsRefusedAtItsField(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	one := []string{naming.NewID("agt")}
	for _, c := range []struct {
		path    string
		request fleet.Request
	}{
		{"/action", fleet.Request{Action: "delete", AgentIDs: one}},
		{fleet.AgentsPath, fleet.Request{Action: fleet.Stop}},
		{fleet.AgentsPath, fleet.Request{Action: fleet.Stop, AgentIDs: []string{"Triage"}}},
		{fleet.AgentsPath, fleet.Request{Action: fleet.Stop, AgentIDs: slices.Repeat(one, fleet.MaxAgents+1)}},
		{fleet.OwnerPath, fleet.Request{Action: fleet.Stop, AgentIDs: one, Owner: "me"}},
	} {
		_, err := f.Fleet.Start(t.Context(), f.Admin, f.Namespace, c.request)
		faulttest.Require(t, err, fault.InvalidRequest, c.path)
	}
	assert.Zero(t, f.Count(`batches`))
}

func TestABatchIsForItsRequesterAndAdminsUntilItExpires(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	request := fleet.Request{Action: fleet.Stop, AgentIDs: []string{f.Agent("Idle").ID}}
	ada := f.Actor("Ada", access.Member, access.Namespace(f.Namespace))
	old, own := f.start(f.Admin, request), f.start(ada, request)
	listed := func(actor access.Actor) (ids []string) {
		for r, more := (db.Range{Limit: 1}), true; more; more = r.Cursor != "" {
			page, err := f.Fleet.List(t.Context(), actor, f.Namespace, r)
			require.NoError(t, err)
			ids, r.Cursor = append(ids, page.Items[0].ID), page.Next
		}
		return ids
	}

	assert.Equal(t, []string{own.ID, old.ID}, listed(f.Admin))
	assert.Equal(t, []string{own.ID}, listed(ada))
	_, err := f.Fleet.Halt(t.Context(), ada, f.Namespace, old.ID)
	faulttest.Require(t, err, fault.Forbidden)

	f.Exec(`UPDATE batches SET created_at = datetime('now', '-31 days') WHERE id = ?`, old.ID)
	require.NoError(t, f.Tidy(t.Context()))
	assert.Equal(t, []string{own.ID}, listed(f.Admin))
}
