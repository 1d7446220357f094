package chat_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
	"berth/internal/mcpserver"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/internal/redact"
)

// ask returns a turn once its call is waiting.
func (c talk) ask(pluginID, summary string) (chat.Turn, chat.Approval) {
	c.t.Helper()
	following, leave := context.WithCancel(c.t.Context())
	defer leave()
	turn, err := c.Chats.Follow(following, c.actor, c.Namespace, c.agentID, c.send(harnesstest.AskApproval(pluginID, summary)), func(shown chat.Turn) {
		if len(shown.Approvals) > 0 {
			leave()
		}
	})
	require.ErrorIs(c.t, err, context.Canceled)
	require.Equal(c.t, chat.Waiting, turn.Approvals[0].State)
	return turn, turn.Approvals[0]
}

func (c talk) decide(actor access.Actor, call chat.Approval, decision chat.Decision) error {
	return c.Chats.Decide(c.t.Context(), actor, c.Namespace, c.agentID, call.ID, decision)
}

func (c talk) approvable(actor access.Actor) []chat.Approval {
	c.t.Helper()
	calls, err := c.Chats.Approvable(c.t.Context(), actor, c.Namespace, c.agentID)
	require.NoError(c.t, err)
	return calls
}

func (c talk) colleague(email string) access.Actor {
	return c.Enroll(c.Actor(email, access.NamespaceAdmin, access.Namespace(c.Namespace)))
}

func (c talk) callEvents() []string {
	c.t.Helper()
	events, err := db.All(c.t.Context(), c.DB, db.Column[string],
		`SELECT action || ' ' || outcome || ' ' || detail FROM audit_events WHERE action LIKE '%call%' ORDER BY rowid`)
	require.NoError(c.t, err)
	return events
}

func TestADecisionReachesTheRuntimeOnceAndIsKept(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)

	turn, call := c.ask("", "key "+apptest.Key)
	assert.Equal(t, "key "+redact.Mask, call.Summary)
	assert.Equal(t, []chat.Approval{call}, c.history()[0].Approvals)
	assert.Equal(t, []chat.Approval{call}, c.approvable(c.actor))
	require.NoError(t, c.decide(c.actor, call, chat.Approve))
	assert.True(t, fault.Is(c.decide(c.actor, call, chat.Refuse), fault.ResourceConflict))
	assert.Equal(t, harnesstest.ApprovedReply, c.awaitEnd(turn).Reply)

	turn, call = c.ask("", "")
	assert.True(t, fault.Is(c.decide(c.actor, call, "maybe"), fault.InvalidRequest))
	require.NoError(t, c.decide(c.actor, call, chat.Refuse))
	assert.Equal(t, harnesstest.RefusedReply, c.awaitEnd(turn).Reply)

	kept := c.history()[0].Approvals[0]
	assert.Equal(t, chat.Approved, kept.State)
	assert.Equal(t, c.actor.Name, kept.DecidedBy)
	assert.Equal(t, []string{"approve-call succeeded exec", "refuse-call refused RESOURCE_CONFLICT", "refuse-call succeeded exec"}, c.callEvents())
}

func TestACallIsNotApprovedUnlessThatIsAudited(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	_, call := c.ask("", "")

	mend := c.FailWrites("INSERT ON audit_events")
	require.Error(t, c.decide(c.actor, call, chat.Approve))
	mend()

	assert.Equal(t, []chat.Approval{call}, c.approvable(c.actor))
}

func TestWithoutApproversACallIsItsAskersAlone(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	other := c.colleague("grace@example.com")
	_, call := c.ask("", "")

	assert.Empty(t, c.approvable(other))
	assert.True(t, fault.Is(c.decide(other, call, chat.Approve), fault.Forbidden))
	assert.True(t, fault.Is(c.decide(other, call, chat.Refuse), fault.Forbidden))
	assert.Equal(t, []string{"approve-call refused exec: not an approver", "refuse-call refused exec: not an approver"}, c.callEvents())
}

func TestOnlyTheNamedApproversApprove(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	notes, err := b.Servers.Create(t.Context(), b.Admin, b.Namespace, mcpserver.Input{Name: "@acme/notes.v2", URL: mcptest.New(t, mcptest.Options{}).URL})
	require.NoError(t, err)
	c := talk{b, t, b.Admin, ""}
	grace, other := c.colleague("grace@example.com"), c.colleague("hal@example.com")
	c.agentID = b.RunningCodexWith(plugin.Selections{notes.ID: {
		Enabled: true, ToolDefaults: plugin.Policy{Approval: plugin.AllActions}, Approvers: []string{"Grace@Example.com"},
	}})

	turn, call := c.ask(notes.ID, "")
	for _, actor := range []access.Actor{c.actor, other} {
		assert.Empty(t, c.approvable(actor))
		require.ErrorContains(t, c.decide(actor, call, chat.Approve), "Only Grace@Example.com can approve")
	}
	assert.Equal(t, []chat.Approval{call}, c.approvable(grace))
	require.NoError(t, c.decide(grace, call, chat.Approve))
	assert.Equal(t, harnesstest.ApprovedReply, c.awaitEnd(turn).Reply)
	assert.Contains(t, c.callEvents(), "approve-call succeeded exec of @acme/notes.v2")

	turn, call = c.ask(notes.ID, "")
	require.NoError(t, c.decide(c.actor, call, chat.Refuse), "whoever asked may take it back")
	assert.Equal(t, harnesstest.RefusedReply, c.awaitEnd(turn).Reply)
}

func TestStopRefusesAWaitingCall(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	turn, call := c.ask("", "")

	c.stop()

	turn = c.awaitEnd(turn)
	assert.Equal(t, harnesstest.RefusedReply, turn.Reply)
	assert.Equal(t, chat.Lapsed, turn.Approvals[0].State)
	assert.True(t, fault.Is(c.decide(c.actor, call, chat.Approve), fault.ResourceConflict))
	assert.Contains(t, c.callEvents(), "call-tool refused exec: nobody approved it")
}

// conversing is a runtime whose turns are a function.
type conversing struct {
	harness.Harness
	turn func(context.Context, harness.Turn)
}

func (r conversing) Converse(ctx context.Context, _ harness.Endpoint, turn harness.Turn, _ func(harness.Event)) error {
	r.turn(ctx, turn)
	return nil
}

func TestATimeoutOrTheEndOfTheTurnRefusesACall(t *testing.T) {
	t.Parallel()
	answers, finish := make(chan bool, 2), make(chan struct{})
	c := newTalk(t, func(parts *app.Parts) {
		parts.Harness = conversing{parts.Harness, func(ctx context.Context, turn harness.Turn) {
			if turn.Message != "hurry" {
				go func() { answers <- turn.Approve(context.WithoutCancel(ctx), harness.Request{Tool: "left"}) }()
				<-finish
				return
			}
			brief, cancel := context.WithTimeout(ctx, time.Millisecond)
			defer cancel()
			answers <- turn.Approve(brief, harness.Request{Tool: "late"})
		}}
	})

	assert.Equal(t, chat.Lapsed, c.awaitEnd(c.send("hurry")).Approvals[0].State)
	assert.False(t, <-answers)

	turn, _ := c.ask("", "")
	close(finish)
	assert.Equal(t, chat.Lapsed, c.awaitEnd(turn).Approvals[0].State)
	assert.False(t, <-answers)
}
