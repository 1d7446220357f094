package chat

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/redact"
)

// maxToolCalls bounds what one turn of an untrusted Agent can make Berth keep.
const maxToolCalls = 200

// exchange is a turn under way.
type exchange struct {
	conversation
	namespaceID, agentName string
	sender                 access.Actor

	to       harness.Endpoint
	place    harness.Place
	message  string
	redactor *redact.Redactor
	cancel   context.CancelFunc

	// deciding is held from the look at a waiting call until its outcome is
	// audited and set. It is taken before a transaction, and before mu.
	deciding sync.Mutex

	mu sync.Mutex
	// Until it ends, turn holds the reply unmasked, since a Secret may arrive in pieces.
	turn Turn
	// wake ends the wait of each of the turn's approvals.
	wake     []func()
	hasEnded bool
}

func (s *Service) begin(ctx context.Context, e *exchange, turn Turn) {
	ctx, e.cancel = context.WithCancel(ctx)
	e.turn = turn
	s.answering.Store(e.conversation, e)
	s.Agents.Changes.Notify(e.agentID)
	s.running.Go(func() {
		defer e.cancel()
		ctx, unwatch := s.whileItsOwnerOperates(ctx, e)
		defer unwatch()
		err := e.to.Runtime.Converse(ctx, e.to, s.runtimeTurn(e), func(event harness.Event) {
			e.record(event)
			s.Agents.Changes.Notify(e.agentID)
		})
		if fault.Is(err, fault.Internal) && ctx.Err() == nil {
			s.Log.WarnContext(ctx, "chat turn failed", "agent", e.agentID, "error", e.redactor.String(err.Error()))
		}
		s.lapseAll(context.WithoutCancel(ctx), e)
		s.finish(context.WithoutCancel(ctx), e, e.outcome(err, ctx.Err() != nil))
	})
}

// whileItsOwnerOperates ends a turn whose owner has lost the Agent, since nobody
// else can see or stop it. A Room's turns are still the other operators'.
func (s *Service) whileItsOwnerOperates(ctx context.Context, e *exchange) (_ context.Context, unwatch func()) {
	if e.isInRoom() {
		return ctx, func() {}
	}
	return s.Agents.Access.While(ctx, func(ctx context.Context) error {
		// A database that is away has taken nothing from anyone.
		return fault.Ignore(s.Agents.Access.Foresee(ctx, e.sender, access.Operate, access.Agent(e.namespaceID, e.agentID)), fault.Internal)
	})
}

func (s *Service) runtimeTurn(e *exchange) harness.Turn {
	return harness.Turn{
		Session: e.runtimeSession(), Message: e.message, Place: e.place, Plugins: e.to.Plugins, Servers: e.to.Servers,
		Approve: func(ctx context.Context, call harness.Request) bool { return s.ask(ctx, e, call) },
	}
}

// finish shows a turn as answered only once it is saved. If it cannot be, the
// exchange stays to be read, and the conversation's next message saves it.
func (s *Service) finish(ctx context.Context, e *exchange, turn Turn) {
	defer s.Agents.Changes.Notify(e.agentID)
	if err := s.save(ctx, turn); err != nil {
		s.Log.ErrorContext(ctx, "chat turn not saved", "agent", e.agentID, "error", err)
		if turn.State == Answered {
			turn.State, turn.Failure = Failed, "The Agent answered, but Berth could not save the answer. Copy it if you need it"
		}
		e.end(turn)
		return
	}
	e.end(turn)
	s.answering.CompareAndDelete(e.conversation, e)
}

func (s *Service) exchangeOf(c conversation) (*exchange, bool) {
	found, _ := s.answering.Load(c)
	e, ok := found.(*exchange)
	return e, ok
}

// runtimeSession keeps people's conversations apart, whatever they named them.
func (c conversation) runtimeSession() string {
	sum := sha256.Sum256([]byte(c.ownerID + "/" + c.session))
	return hex.EncodeToString(sum[:16])
}

// belongsTo reports whether the conversation is that of someone who may operate the Agent.
func (e *exchange) belongsTo(actorID string) bool { return e.isInRoom() || e.ownerID == actorID }

func (e *exchange) isInRoom() bool { return e.ownerID != e.sender.ID }

func (e *exchange) record(event harness.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if event.Tool == nil {
		e.turn.Reply = event.Reply
		return
	}
	call := *event.Tool
	call.ID, call.Name, call.Summary = e.redactor.String(call.ID), e.redactor.String(call.Name), e.maskCutShort(call.Summary)
	if i := slices.IndexFunc(e.turn.Tools, func(known harness.ToolCall) bool { return known.ID == call.ID }); i >= 0 {
		e.turn.Tools[i] = call
	} else if len(e.turn.Tools) < maxToolCalls {
		e.turn.Tools = append(e.turn.Tools, call)
	}
}

// soFar is the turn as it may be shown now.
func (e *exchange) soFar() Turn {
	e.mu.Lock()
	defer e.mu.Unlock()
	turn := e.turn
	turn.Tools, turn.Approvals = slices.Clone(turn.Tools), slices.Clone(turn.Approvals)
	if turn.State == Answering {
		turn.Reply = e.redactor.Growing(turn.Reply)
	}
	return turn
}

func (e *exchange) end(turn Turn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.turn = turn
}

// outcome is the turn as it is kept, once the runtime has ended it with err.
func (e *exchange) outcome(err error, stopped bool) Turn {
	e.mu.Lock()
	defer e.mu.Unlock()
	turn := e.turn
	turn.Tools, turn.Approvals = slices.Clone(turn.Tools), slices.Clone(turn.Approvals)
	switch {
	case err == nil:
		turn.State, turn.Reply = Answered, e.redactor.String(turn.Reply)
		return turn
	case stopped:
		turn.State = Stopped
	case fault.Is(err, fault.Internal):
		turn.State, turn.Failure = Failed, "The connection to the Agent ended before it had answered. Its logs may say why"
	default:
		turn.State, turn.Failure = Failed, e.redactor.String(fault.From(err).Message)
	}
	turn.Reply = e.maskCutShort(turn.Reply)
	for i, call := range turn.Tools {
		if call.State == harness.ToolRunning {
			turn.Tools[i].State = harness.ToolFailed
		}
	}
	return turn
}

// maskCutShort masks a text that may end in the middle of a Secret. An ending
// too short to give one away is kept, since many words end as a key begins.
func (e *exchange) maskCutShort(text string) string {
	whole, settled := e.redactor.String(text), e.redactor.Growing(text)
	if len(whole)-len(settled) < redact.MinLength {
		return whole
	}
	return settled + redact.Mask
}
