package chat_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness"
	"berth/internal/harness/harnesstest"
	"berth/internal/redact"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const session = "morning"

// talk is one person's conversation with a running Agent.
type talk struct {
	*apptest.Berth
	t       *testing.T
	actor   access.Actor
	agentID string
}

func newTalk(t *testing.T, adjust func(*app.Parts)) talk {
	t.Helper()
	b := apptest.New(t, apptest.Options{WithoutSchema: true, Adjust: adjust})
	return talk{b, t, b.Admin, b.RunningAgent("Triage").ID}
}

func (c talk) try(ctx context.Context, message string) (chat.Turn, error) {
	return c.Chats.Send(ctx, c.actor, c.Namespace, c.agentID, chat.Input{Message: message, Session: session})
}

func (c talk) send(message string) chat.Turn {
	c.t.Helper()
	// Like a browser's, the request is over as soon as it has been answered.
	request, leave := context.WithCancel(c.t.Context())
	defer leave()
	turn, err := c.try(request, message)
	require.NoError(c.t, err)
	return turn
}

func (c talk) awaitEnd(turn chat.Turn) chat.Turn {
	c.t.Helper()
	turn, err := c.Chats.Follow(c.t.Context(), c.actor, c.Namespace, c.agentID, turn, func(chat.Turn) {})
	require.NoError(c.t, err)
	return turn
}

// awaitReply follows a turn that is under way until it shows reply.
func (c talk) awaitReply(turn chat.Turn, reply string) chat.Turn {
	c.t.Helper()
	following, leave := context.WithCancel(c.t.Context())
	defer leave()
	turn, err := c.Chats.Follow(following, c.actor, c.Namespace, c.agentID, turn, func(shown chat.Turn) {
		if shown.Reply == reply {
			leave()
		}
	})
	require.ErrorIs(c.t, err, context.Canceled)
	return turn
}

func (c talk) stop() {
	c.t.Helper()
	require.NoError(c.t, c.Chats.Stop(c.t.Context(), c.actor, c.Namespace, c.agentID, session))
}

func (c talk) history() []chat.Turn {
	c.t.Helper()
	turns, err := c.Chats.History(c.t.Context(), c.actor, c.Namespace, c.agentID, session)
	require.NoError(c.t, err)
	return turns
}

// scripted is a runtime that emits the same events in each turn, reports the
// turn's session, and then waits to be stopped.
type scripted struct {
	harness.Harness
	events   []harness.Event
	sessions chan string
}

func script(events ...harness.Event) *scripted {
	return &scripted{events: events, sessions: make(chan string, 8)}
}

func (s *scripted) install(parts *app.Parts) { s.Harness, parts.Harness = parts.Harness, s }

func (s *scripted) Converse(ctx context.Context, _ harness.Endpoint, turn harness.Turn, emit func(harness.Event)) error {
	for _, event := range s.events {
		emit(event)
	}
	s.sessions <- turn.Session
	<-ctx.Done()
	return ctx.Err()
}

func TestATurnStreamsAndOutlivesItsRequestUntilItIsStopped(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	turn := c.awaitReply(c.send(harnesstest.Hang), harnesstest.HangReply)
	assert.Equal(t, []chat.Turn{turn}, c.history(), "a reload shows the answer so far")

	_, err := c.try(t.Context(), "are you there?")
	faulttest.Require(t, err, fault.ResourceConflict)

	c.stop()
	turn = c.awaitEnd(turn)
	assert.Equal(t, chat.Stopped, turn.State)
	assert.Equal(t, harnesstest.HangReply, turn.Reply)
	assert.Equal(t, chat.Answered, c.awaitEnd(c.send("next")).State)
}

func TestTheTranscriptKeepsRepliesToolsAndFailuresWhileTheAgentIsStopped(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	for _, message := range []string{" one\r\ntwo ", harnesstest.CallTool, harnesstest.Fail} {
		c.awaitEnd(c.send(message))
	}
	cutOff := c.awaitReply(c.send(harnesstest.Hang), harnesstest.HangReply)

	c.StopAgent(c.agentID)

	assert.Equal(t, chat.Failed, c.awaitEnd(cutOff).State)
	turns := c.history()
	require.Len(t, turns, 4)
	assert.Equal(t, harnesstest.ReplyTo("one\ntwo"), turns[0].Reply)
	assert.Equal(t, []harness.ToolCall{{ID: "call-1", Name: harnesstest.ToolName, State: harness.ToolDone, Summary: "ls"}}, turns[1].Tools)
	assert.Equal(t, chat.Failed, turns[2].State)
	assert.Equal(t, harnesstest.FailureMessage, turns[2].Failure)
	latest, err := c.Chats.LatestSession(t.Context(), c.actor, c.Namespace, c.agentID)
	require.NoError(t, err)
	assert.Equal(t, session, latest)
	_, err = c.try(t.Context(), "hello")
	faulttest.Require(t, err, fault.ResourceConflict)
}

func TestPeopleWhoUseTheSameSessionNameStayApart(t *testing.T) {
	t.Parallel()
	runtime := script()
	mine := newTalk(t, runtime.install)
	theirs := mine
	theirs.actor = mine.Actor("Colleague", access.Operator, access.Agent(mine.Namespace, mine.agentID))

	myTurn, theirTurn := mine.send("my question"), theirs.send("their question")

	one, another := <-runtime.sessions, <-runtime.sessions
	assert.NotEqual(t, one, another)
	theirs.stop()
	assert.Equal(t, []chat.Turn{theirs.awaitEnd(theirTurn)}, theirs.history())
	assert.Equal(t, []chat.Turn{myTurn}, mine.history())
	_, err := mine.Chats.Follow(t.Context(), theirs.actor, mine.Namespace, mine.agentID, myTurn, func(chat.Turn) {})
	faulttest.Require(t, err, fault.NotFound)
}

func TestATurnCutShortShowsNoPartOfAKeyAndNoToolStillRunning(t *testing.T) {
	t.Parallel()
	partOfKey := apptest.Key[:len(apptest.Key)-1]
	runtime := script(
		harness.Event{Tool: &harness.ToolCall{ID: "1", Name: "exec", State: harness.ToolRunning, Summary: "echo " + partOfKey}},
		harness.Event{Reply: "It is " + partOfKey},
	)
	c := newTalk(t, runtime.install)
	turn := c.send("what is your key?")
	<-runtime.sessions
	assert.Equal(t, "It is ", c.history()[0].Reply)

	c.stop()

	turn = c.awaitEnd(turn)
	assert.Equal(t, "It is "+redact.Mask, turn.Reply)
	assert.Equal(t, []harness.ToolCall{{ID: "1", Name: "exec", State: harness.ToolFailed, Summary: "echo " + redact.Mask}}, turn.Tools)
}

func TestAnAnswerThatCouldNotBeSavedIsNeitherLostNorInTheWay(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	mend := c.FailWrites("UPDATE ON chat_turns")
	first := c.awaitEnd(c.send("first"))
	require.Equal(t, chat.Failed, first.State, "a restart would lose it, so it must not pass for saved")
	assert.Contains(t, first.Failure, "could not save")
	assert.Equal(t, harnesstest.ReplyTo("first"), first.Reply)
	mend()

	second := c.awaitEnd(c.send("second"))

	assert.Equal(t, []chat.Turn{first, second}, c.history())
}

func TestATurnThatAnEarlierServerLeftUnderWayIsClosed(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	c.awaitEnd(c.send("hello"))
	c.Chats.Close()
	c.Exec(`UPDATE chat_turns SET state = ?`, chat.Answering)

	require.NoError(t, c.Chats.Recover(t.Context()))

	assert.Equal(t, chat.Failed, c.history()[0].State)
}

func TestChatNeedsAMessageAndThePermissionToOperate(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	_, err := c.try(t.Context(), " \r\n")
	faulttest.Require(t, err, fault.InvalidRequest, "/message")
	_, err = c.try(t.Context(), strings.Repeat("é", 100_001))
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/message"), "100000 characters")

	c.actor = c.Actor("Viewer", access.Viewer, access.Namespace(c.Namespace))
	_, sendErr := c.try(t.Context(), "hello")
	_, historyErr := c.Chats.History(t.Context(), c.actor, c.Namespace, c.agentID, session)
	_, latestErr := c.Chats.LatestSession(t.Context(), c.actor, c.Namespace, c.agentID)
	for _, err := range []error{sendErr, historyErr, latestErr, c.Chats.Stop(t.Context(), c.actor, c.Namespace, c.agentID, session)} {
		faulttest.Require(t, err, fault.Forbidden)
	}
}

func TestATurnEndsWhenItsPersonIsDisabled(t *testing.T) {
	t.Parallel()
	c := newTalk(t, nil)
	person, err := c.Accounts.Invite(t.Context(), c.Admin, account.Invitation{Email: "ada@example.com", RoleID: access.Operator, NamespaceID: c.Namespace})
	require.NoError(t, err)
	c.actor = person.Actor()
	c.awaitReply(c.send(harnesstest.Hang), harnesstest.HangReply)

	_, err = c.Accounts.SetDisabled(t.Context(), c.Admin, person.ID, true)
	require.NoError(t, err)

	c.Poll("the turn's end", func() bool { return c.Count(`chat_turns WHERE state = ?`, chat.Stopped) == 1 })
}
