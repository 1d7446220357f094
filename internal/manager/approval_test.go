package manager_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/manager"
	"berth/internal/manager/managertest"
	"berth/internal/manager/policy"
	"berth/internal/worktree"
	"berth/web/api/apitest"
)

// changes counts what the Agent has done besides calling the tool.
func (f *fixture) changes() int {
	return f.Count(`audit_events WHERE actor_id = ? AND action NOT IN ('call-manager', 'fetch')`, f.agent.ServicePrincipalID)
}

// offered lists the actions as a model learns of them.
func (f *fixture) offered() (actions []policy.Action) {
	f.t.Helper()
	tools, err := f.tool.ListTools(f.t.Context(), nil)
	require.NoError(f.t, err)
	require.Len(f.t, tools.Tools, 1)
	schema := tools.Tools[0].InputSchema.(map[string]any)["properties"].(map[string]any)
	for _, name := range schema["action"].(map[string]any)["enum"].([]any) {
		action, isDefined := policy.Find(policy.Name(name.(string)))
		require.True(f.t, isDefined)
		for _, argument := range slices.Concat(action.Needs, action.Takes) {
			require.Contains(f.t, schema, argument)
		}
		actions = append(actions, action)
	}
	require.Equal(f.t, policy.Actions(), actions)
	return actions
}

func TestUnderABroadAllowEveryActionWithASideEffectWaitsForEachCall(t *testing.T) {
	f := newFixture(t, policy.Rules{"agent_manager": policy.Allow})

	for _, action := range f.offered() {
		card := f.withSession(f.agent.ID, "For "+string(action.Name))
		given, before := validArgs(t, action, card), f.changes()
		if action.ReadOnly {
			require.False(t, f.tool.Call(action.Name, given).IsError)
			assert.Equal(t, before, f.changes(), "%s claims to change nothing", action.Name)
			continue
		}

		answer := f.tool.Begin(t.Context(), action.Name, given)
		request := f.awaitRequest()
		assert.Equal(t, action.Name, request.Action)
		f.decide(request, false)
		assert.Contains(t, failed(t, <-answer, manager.NotApproved), "refused")
		assert.Equal(t, before, f.changes(), action.Name)
		assert.Equal(t, whole, f.parts(card.Worktree))

		answer = f.tool.Begin(t.Context(), action.Name, given)
		f.decide(f.awaitRequest(), true)
		decoded[entry](t, <-answer)
		assert.Greater(t, f.changes(), before, action.Name)
		calls := f.calls()
		assert.Contains(t, calls[len(calls)-1], "approved by Administrator")
	}
}

func TestADenyWinsFromTheNextCallAndEndsAWaitingOne(t *testing.T) {
	f := newFixture(t, policy.Default())
	card := f.withSession(f.agent.ID, "Kept")
	answer := f.tool.Begin(t.Context(), policy.Delete, args{"worktreeID": card.ID})
	f.awaitRequest()

	rules := allowingAll()
	rules["*"] = policy.Deny
	f.SetManagerPermissions(f.agent.ID, rules)

	failed(t, <-answer, manager.Denied)
	for _, action := range f.offered() {
		failed(t, f.tool.Call(action.Name, validArgs(t, action, card)), manager.Denied)
	}
	assert.Len(t, f.calls(), 1+len(policy.Actions()))
	assert.Zero(t, f.changes())
}

func TestAnApprovalCoversOneCallAndNeedsAnOperatorOfThatAgent(t *testing.T) {
	f := newFixture(t, policy.Default())
	card := f.Worktree(f.agent.ID, "api", "Moved")
	move := args{"worktreeID": card.ID, "section": "Done"}
	first := f.tool.Begin(t.Context(), policy.Move, move)
	request := f.awaitRequest()
	second := f.tool.Begin(t.Context(), policy.Move, move)
	f.AwaitRequests(f.agent.ID, 2)
	as := func(actor access.Actor) apitest.Client {
		return apitest.New(t, f.URL+"/namespaces/"+f.Namespace+"/approvals").WithKey(f.APIKey(actor))
	}
	oldest := as(f.Admin).Get("?limit=1")
	assert.Equal(t, []string{request.ID}, oldest.Each("id"))
	assert.Len(t, as(f.Admin).Get("?cursor="+oldest.Text("meta.nextCursor")).Each("id"), 1)
	for _, other := range []access.Actor{
		f.Actor("Viewer", access.Viewer, access.Namespace(f.Namespace)),
		f.Actor("Neighbour", access.Owner, access.Agent(f.Namespace, f.Agent("Heron").ID)),
	} {
		assert.Empty(t, as(other).Get("").Each("id"))
		as(other).Post("/"+request.ID, `{"approve":true}`).Refused(fault.Forbidden)
	}
	_, err := f.Manager.Decide(t.Context(), f.agent.Principal(), f.Namespace, request.ID, true)
	assert.True(t, fault.Is(err, fault.Forbidden), "an Agent cannot approve its own call")
	operator := as(f.Actor("Grace", access.Operator, access.Agent(f.Namespace, f.agent.ID)))
	assert.Equal(t, []string{"move", "move"}, operator.Get("").Each("action"))
	operator.Post("/"+request.ID, `{}`).Refused(fault.InvalidRequest, "/approve")

	mend := f.FailWrites("INSERT ON audit_events")
	operator.Post("/"+request.ID, `{"approve":true}`).Refused(fault.Internal)
	mend()
	f.AwaitRequests(f.agent.ID, 2) // A decision that is not on record does not count.

	operator.Post("/"+request.ID, `{"approve":true}`).Expect(http.StatusOK)
	assert.Equal(t, "Done", decoded[entry](t, <-first).Section)
	operator.Post("/"+request.ID, `{"approve":true}`).Refused(fault.ResourceConflict)
	f.decide(f.awaitRequest(), false)
	failed(t, <-second, manager.NotApproved)
	assert.Equal(t, 1, f.Count(`audit_events WHERE action = 'approve-request' AND outcome = 'succeeded' AND actor_name = 'Grace'`))
}

func TestARequestShowsWhatIsLostAndItsApprovalCoversNoMore(t *testing.T) {
	f := newFixture(t, policy.Default())
	card := f.Worktree(f.agent.ID, "api", "Tide table")
	f.Shell(f.agent.ID, `cd "$1"; git commit -q --allow-empty -m Work; echo a > notes.txt`, card.Directory)
	force := args{"worktreeID": card.ID, "force": true}
	assert.Contains(t, failed(t, f.tool.Call(policy.Delete, args{"worktreeID": card.ID}), manager.HostError), "or set force")

	answer := f.tool.Begin(t.Context(), policy.Delete, force)
	request := f.awaitRequest()
	assert.True(t, request.LosesWork)
	assert.Equal(t, []manager.Fact{
		{Label: "Worktree", Value: "Tide table"},
		{Label: "Repository", Value: "api"},
		{Label: "Branch", Value: card.Branch},
		{Label: "Forced", Value: "Yes"},
		{Label: "Work that is lost", Value: "1 uncommitted change and 1 unpushed commit"},
		{Label: "Changed files", Value: "notes.txt"},
	}, request.Facts)
	f.Shell(f.agent.ID, `echo b > "$1/thesis.txt"`, card.Directory)
	f.decide(request, true)
	assert.Contains(t, failed(t, <-answer, manager.NotApproved), "changed while it waited")
	assert.Equal(t, whole, f.parts(card.Worktree))

	answer = f.tool.Begin(t.Context(), policy.Create, args{"repository": "api", "task": "Pay with " + apptest.Key + "\r\nthen \u202estop"})
	request = f.awaitRequest()
	assert.NotContains(t, request.Text, apptest.Key)
	assert.Contains(t, request.Text, "\nthen \uFFFDstop")
	f.decide(request, false)
	<-answer
}

func TestARequestEndsWithItsTimeItsCallerAndItsAgent(t *testing.T) {
	f := newFixture(t, policy.Default())
	card := f.Worktree(f.agent.ID, "api", "Kept")
	ask := func(ctx context.Context) (<-chan managertest.Answer, manager.Request) {
		return f.tool.Begin(ctx, policy.Delete, args{"worktreeID": card.ID}), f.awaitRequest()
	}
	assertEnded := func(request manager.Request) {
		f.AwaitRequests(f.agent.ID, 0)
		_, err := f.Manager.Decide(t.Context(), f.Admin, f.Namespace, request.ID, true)
		assert.True(t, fault.Is(err, fault.ResourceConflict), err)
		assert.Equal(t, whole, f.parts(card.Worktree))
	}

	f.Manager.ApprovalLimit = time.Millisecond
	assert.Contains(t, failed(t, f.tool.Call(policy.Delete, args{"worktreeID": card.ID}), manager.NotApproved), "in time")
	f.Manager.ApprovalLimit = policy.ApprovalLimit

	ctx, leave := context.WithCancel(t.Context())
	_, request := ask(ctx)
	leave()
	assertEnded(request)

	answer, request := ask(t.Context())
	f.StopAgent(f.agent.ID)
	assert.Contains(t, failed(t, <-answer, manager.NotApproved), "was stopped")
	assertEnded(request)

	require.Nil(t, f.Deploy(f.agent.ID).Error)
	f.tool = managertest.Connect(t, f.Site, f.agent.ID)
	answer, _ = ask(t.Context())
	f.DeleteAgent(f.agent.ID)
	failed(t, <-answer, manager.NotApproved)
	f.AwaitRequests(f.agent.ID, 0)
}

func TestACancellationEndsOnlyTheCallOfItsOwnConnection(t *testing.T) {
	f := newFixture(t, policy.Rules{})
	token, err := f.Agents.Token(t.Context(), f.agent.ID)
	require.NoError(t, err)
	runtime := apitest.New(t, f.URL+policy.Path).With("Authorization", "Bearer "+token).
		With("Content-Type", "application/json").With("Accept", "application/json, text/event-stream")
	const (
		initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"old","version":"1"}}}`
		call       = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"agent_manager","arguments":{"action":"list"}}}`
		cancel     = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	)
	ask := func(nth int) (apitest.Client, <-chan string) {
		connection := runtime.With("Mcp-Session-Id", runtime.Post("", initialize).Header.Get("Mcp-Session-Id"))
		answer := make(chan string, 1)
		go func() { answer <- connection.Post("", call).Body }()
		f.AwaitRequests(f.agent.ID, nth)
		return connection, answer
	}
	leaving, withdrawn := ask(1)
	_, approved := ask(2)

	leaving.Post("", cancel).Expect(http.StatusAccepted)

	assert.Contains(t, <-withdrawn, "withdrawn")
	f.decide(f.awaitRequest(), true)
	assert.Contains(t, <-approved, worktree.FirstSection)
}

func TestAnAgentCannotBuryPeopleInRequests(t *testing.T) {
	f := newFixture(t, policy.Rules{})
	for range 10 {
		f.tool.Begin(t.Context(), policy.List, nil)
	}
	f.AwaitRequests(f.agent.ID, 10)

	assert.Contains(t, failed(t, f.tool.Call(policy.List, nil), manager.NotApproved), "10 of your calls are waiting")
}
