package worktree_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness/harnesstest"
	"berth/internal/worktree"
)

func (f *fixture) prompt(actor access.Actor, w worktree.Worktree, session, message string) string {
	f.t.Helper()
	turn, err := f.Worktrees.Prompt(f.t.Context(), actor, f.Namespace, f.agent.ID, w.ID, chat.Input{Session: session, Message: message})
	require.NoError(f.t, err)
	return turn.Session
}

func (f *fixture) history(w worktree.Worktree, session string) []chat.Turn {
	f.t.Helper()
	turns, err := f.Worktrees.History(f.t.Context(), f.Admin, f.Namespace, f.agent.ID, w.ID, session)
	require.NoError(f.t, err)
	return turns
}

// lastTurn waits for it to end.
func (f *fixture) lastTurn(w worktree.Worktree, session string) chat.Turn {
	f.t.Helper()
	turns := f.history(w, session)
	turn, err := f.Worktrees.Follow(f.t.Context(), f.Admin, f.Namespace, f.agent.ID, w.ID, turns[len(turns)-1], func(chat.Turn) {})
	require.NoError(f.t, err)
	return turn
}

func (f *fixture) states(w worktree.Worktree) (states []chat.State) {
	for _, session := range f.get(w).Sessions {
		states = append(states, session.State)
	}
	return states
}

// processes asks the machine for those that name a worktree on their command line.
func (f *fixture) processes(w worktree.Worktree) []harnesstest.Process {
	return slices.DeleteFunc(harnesstest.Processes(f.t, f.agent.ID), func(p harnesstest.Process) bool {
		return !strings.Contains(strings.Join(p.Args, " "), w.ID)
	})
}

func TestSessionsBelongToTheirWorktree(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	w, other := f.create("Shared"), f.create("Other")
	ada := f.Actor("Ada", access.Operator, access.Agent(f.Namespace, f.agent.ID))

	session := f.prompt(f.agent.Principal(), w, "", "Use "+apptest.Key+"\nto log in")
	f.lastTurn(w, session)
	f.prompt(ada, w, session, harnesstest.AskApproval("", "rm -rf build"))
	card := f.AwaitCard(f.agent.ID, w.ID, "the call", func(c worktree.Card) bool { return c.Sessions[0].NeedsApproval })
	assert.Equal(t, []string{"Use [redacted]", "Coder"}, []string{card.Sessions[0].Title, card.Sessions[0].StartedBy})

	turns := f.history(w, session)
	assert.Equal(t, []string{"Coder", "Ada"}, []string{turns[0].Author, turns[1].Author})
	decide := func(actor access.Actor) error {
		return f.Chats.Decide(ctx, actor, f.Namespace, f.agent.ID, turns[1].Approvals[0].ID, chat.Approve)
	}
	faulttest.Require(t, decide(f.agent.Principal()), fault.Forbidden)
	require.NoError(t, decide(f.Admin))
	assert.Equal(t, harnesstest.ApprovedReply, f.lastTurn(w, session).Reply)

	private, err := f.Chats.History(ctx, ada, f.Namespace, f.agent.ID, session)
	require.NoError(t, err)
	assert.Empty(t, private)
	_, err = f.Worktrees.Prompt(ctx, ada, f.Namespace, f.agent.ID, other.ID, chat.Input{Session: session, Message: "Wrong place"})
	faulttest.Require(t, err, fault.NotFound)
	_, err = f.Worktrees.Prompt(ctx, ada, f.Namespace, f.agent.ID, other.ID, chat.Input{Message: " "})
	faulttest.Require(t, err, fault.InvalidRequest, "/message")
	assert.Empty(t, f.get(other).Sessions)

	for range worktree.MaxSessions - 1 {
		f.Exec(`INSERT INTO worktree_sessions SELECT hex(randomblob(8)), worktree_id, title, started_by, created_at FROM worktree_sessions LIMIT 1`)
	}
	_, err = f.Worktrees.Prompt(ctx, ada, f.Namespace, f.agent.ID, other.ID, chat.Input{Message: "One too many"})
	require.ErrorContains(t, err, "An Agent can have 200 sessions", "those of another worktree count")
	_, err = f.Worktrees.Begin(ctx, ada, f.Namespace, f.agent.ID, worktree.Input{RepositoryRef: w.RepositoryRef, Task: "One too many"})
	require.ErrorContains(t, err, "An Agent can have 200 sessions")
	assert.Equal(t, 2, f.Count("chat_turns"))
}

func TestStoppingEndsOneSessionOrAllOfOneWorktree(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	// The arguments are what f.processes knows the stubborn child by.
	f.SetScripts(f.api.ID, "", `setsid sh -c 'trap "" TERM; echo waiting; sleep 1000; :' "${HOME%/*}/settings" "$BERTH_WORKTREE" & wait`)
	w, other := f.create("Stopped"), f.create("Left alone")
	first := f.prompt(f.Admin, w, "", harnesstest.Hang)
	f.prompt(f.Admin, w, "", harnesstest.Hang)
	f.prompt(f.Admin, other, "", harnesstest.Hang)
	start := func(w worktree.Worktree) error {
		return f.Worktrees.StartScript(ctx, f.Admin, f.Namespace, f.agent.ID, w.ID)
	}
	for _, each := range []worktree.Worktree{w, other} {
		require.NoError(t, start(each))
		f.AwaitCard(f.agent.ID, each.ID, "the script", func(c worktree.Card) bool { return c.Run.Output == "waiting" })
	}
	require.ErrorContains(t, start(w), "already running")
	require.NotEmpty(t, f.processes(w))

	require.NoError(t, f.Worktrees.StopSession(ctx, f.Admin, f.Namespace, f.agent.ID, w.ID, first))
	assert.Equal(t, []chat.State{chat.Stopped, chat.Answering}, f.states(w))

	require.NoError(t, f.Worktrees.Stop(ctx, f.Admin, f.Namespace, f.agent.ID, w.ID))
	assert.Empty(t, f.processes(w))
	assert.Equal(t, []chat.State{chat.Stopped, chat.Stopped}, f.states(w))
	assert.Equal(t, &worktree.Script{State: worktree.ScriptStopped, Output: "waiting"}, f.get(w).Run)
	assert.Equal(t, harnesstest.ReplyTo("Go on"), f.lastTurn(w, f.prompt(f.Admin, w, first, "Go on")).Reply)
	assert.True(t, f.get(other).Run.IsRunning())

	mend := f.faults.Fail(apptest.BeforeStopGroup, fault.New(fault.ResourceConflict, "Process 7 will not stop"))
	require.ErrorContains(t, f.Worktrees.StopScript(ctx, f.Admin, f.Namespace, f.agent.ID, other.ID), "will not stop")
	mend()
	require.NoError(t, f.Worktrees.StopScript(ctx, f.Admin, f.Namespace, f.agent.ID, other.ID))
	assert.Empty(t, f.processes(other))
	assert.Equal(t, []chat.State{chat.Answering}, f.states(other))
}

func TestRunScriptShowsHowItEnded(t *testing.T) {
	f := newFixture(t)
	w := f.create("Server")
	start := func() error { return f.Worktrees.StartScript(t.Context(), f.Admin, f.Namespace, f.agent.ID, w.ID) }
	ending := func() worktree.Script {
		return *f.AwaitCard(f.agent.ID, w.ID, "the script's end", func(c worktree.Card) bool { return !c.Run.IsRunning() }).Run
	}
	require.ErrorContains(t, start(), "has no run script")

	f.SetScripts(f.api.ID, "", `cat README.md "$BERTH_CLONE/README.md"; exit 7`)
	mend := f.FailWrites("INSERT ON audit_events")
	require.Error(t, start())
	mend()
	assert.Nil(t, f.get(w).Run)
	require.NoError(t, start())
	assert.Equal(t, worktree.Script{State: worktree.ScriptFailed, ExitStatus: 7, Output: "# api\n# api"}, ending())

	f.SetScripts(f.api.ID, "", untilTold)
	require.NoError(t, start())
	f.AwaitCard(f.agent.ID, w.ID, "the script", func(c worktree.Card) bool { return c.Run.Output == "waiting" })
	f.StopAgent(f.agent.ID)
	assert.Equal(t, worktree.ScriptStopped, ending().State)
	require.ErrorContains(t, start(), "is not running")
}

func TestAgentManagesItsOwnWorktreesAndNoMore(t *testing.T) {
	f := newFixture(t)
	ctx, s, self, ns, id := t.Context(), f.Worktrees, f.agent.Principal(), f.Namespace, f.agent.ID
	card, err := s.Create(ctx, self, ns, id, worktree.Input{RepositoryRef: "api", Task: harnesstest.Hang})
	require.NoError(t, err)
	session := card.Sessions[0].ID
	manage := func(actor access.Actor, ns, agentID string) []error {
		_, listErr := s.List(ctx, actor, ns, agentID)
		_, findErr := s.OfSession(ctx, actor, ns, agentID, session)
		stopErr := s.StopSession(ctx, actor, ns, agentID, card.ID, session)
		_, promptErr := s.Prompt(ctx, actor, ns, agentID, card.ID, chat.Input{Session: session, Message: "Again"})
		_, moveErr := s.Move(ctx, actor, ns, agentID, card.ID, "Done")
		return []error{listErr, findErr, stopErr, promptErr, moveErr, s.Stop(ctx, actor, ns, agentID, card.ID)}
	}

	require.NoError(t, errors.Join(manage(self, ns, id)...))
	for _, action := range []string{"create-worktree", "stop-session", "prompt-worktree", "move-worktree", "stop-worktree"} {
		assert.Equal(t, 1, f.Count(`audit_events WHERE actor_id = ? AND actor_name = 'Coder' AND action = ? AND detail = ? AND outcome = 'succeeded'`,
			self.ID, action, card.ID), action)
	}
	_, err = s.Move(ctx, self, ns, id, card.ID, "")
	require.Error(t, err)
	assert.Equal(t, 1, f.Count(`audit_events WHERE actor_id = ? AND outcome = 'refused'`, self.ID))

	neighbour := f.Agent("Neighbour")
	_, diffErr := s.Diff(ctx, self, ns, id, card.ID, "")
	_, historyErr := s.History(ctx, self, ns, id, card.ID, session)
	_, createErr := s.Create(ctx, neighbour.Principal(), ns, id, worktree.Input{RepositoryRef: "api", Name: "Theirs"})
	refusals := []error{diffErr, historyErr, createErr, s.StartScript(ctx, self, ns, id, card.ID), s.StopScript(ctx, self, ns, id, card.ID)}
	for _, err := range slices.Concat(refusals, manage(neighbour.Principal(), ns, id), manage(self, "ns_other", id)) {
		faulttest.Require(t, err, fault.Forbidden)
	}
	for _, err := range manage(neighbour.Principal(), ns, neighbour.ID)[1:] {
		faulttest.Require(t, err, fault.NotFound)
	}
	for _, err := range manage(access.Actor{}, ns, id) {
		faulttest.Require(t, err, fault.Unauthenticated)
	}
}
