package chat

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/redact"
)

// maxToolCalls bounds what one turn of an untrusted Agent can make Berth keep.
const maxToolCalls = 200

// exchange is a turn under way.
type exchange struct {
	conversation
	to       harness.Endpoint
	message  string
	redactor *redact.Redactor
	cancel   context.CancelFunc

	mu sync.Mutex
	// turn holds the reply unmasked, since a Secret may arrive in pieces.
	turn Turn
}

func (s *Service) begin(ctx context.Context, e *exchange, turn Turn) {
	ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
	e.turn = turn
	s.answering.Store(e.conversation, e)
	s.running.Go(func() {
		defer e.cancel()
		err := s.Harness.Converse(ctx, e.to, harness.Turn{Session: e.runtimeSession(), Message: e.message}, func(event harness.Event) {
			e.record(event)
			s.Agents.Changes.Notify(e.agentID)
		})
		if fault.Is(err, fault.Internal) && ctx.Err() == nil {
			s.Log.WarnContext(ctx, "chat turn failed", "agent", e.agentID, "error", e.redactor.String(err.Error()))
		}
		s.finish(context.WithoutCancel(ctx), e, e.ending(err, ctx.Err() != nil))
	})
}

func (s *Service) finish(ctx context.Context, e *exchange, turn Turn) {
	err := s.DB.Exec(ctx, `UPDATE chat_turns SET state = ?, reply = ?, tools = ?, failure = ? WHERE id = ?`,
		turn.State, turn.Reply, db.JSON(turn.Tools), turn.Failure, turn.ID)
	if err != nil {
		s.Log.ErrorContext(ctx, "chat turn not saved", "agent", e.agentID, "error", err)
	}
	s.answering.CompareAndDelete(e.conversation, e)
	s.Agents.Changes.Notify(e.agentID)
}

// runtimeSession keeps people's conversations apart, whatever they named them.
func (c conversation) runtimeSession() string {
	sum := sha256.Sum256([]byte(c.principalID + "/" + c.session))
	return hex.EncodeToString(sum[:16])
}

func (e *exchange) record(event harness.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if event.Tool == nil {
		e.turn.Reply = event.Reply
		return
	}
	call := *event.Tool
	call.ID, call.Name, call.Summary = e.redactor.String(call.ID), e.redactor.String(call.Name), e.redactor.Growing(call.Summary)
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
	turn.Reply, turn.Tools = e.redactor.Growing(turn.Reply), slices.Clone(turn.Tools)
	return turn
}

// ending is the turn as it is kept, once the runtime has ended it with err.
func (e *exchange) ending(err error, stopped bool) Turn {
	turn := e.soFar()
	switch {
	case err == nil:
		turn.State, turn.Reply = Answered, e.redactor.String(e.turn.Reply)
	case stopped:
		turn.State = Stopped
	case fault.Is(err, fault.Internal):
		turn.State, turn.Failure = Failed, "The connection to the Agent ended before it had answered. Its logs may say why"
	default:
		turn.State, turn.Failure = Failed, e.redactor.String(fault.From(err).Message)
	}
	return turn
}
