package chat

import (
	"context"
	"slices"
	"time"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
)

// historyLength is how many of a conversation's latest turns are shown.
const historyLength = 100

func (s *Service) insert(ctx context.Context, c conversation, author, message string) (Turn, error) {
	// The turn before may have ended without being saved.
	if last, ok := s.exchangeOf(c); ok && last.soFar().State != Answering {
		if err := s.save(ctx, last.soFar()); err != nil {
			return Turn{}, err
		}
	}
	busy := fault.New(fault.ResourceConflict, "The Agent is still answering. Wait for it, or stop the answer")
	return db.Get(ctx, s.DB, busy, scan, `
		INSERT INTO chat_turns (agent_id, principal_id, session, state, message, created_at, author)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
		WHERE NOT EXISTS (SELECT 1 FROM chat_turns WHERE agent_id = ?1 AND principal_id = ?2 AND session = ?3 AND state = 'answering')
		RETURNING `+columns, c.agentID, c.ownerID, c.session, Answering, message, time.Now(), author)
}

func (s *Service) save(ctx context.Context, turn Turn) error {
	return s.DB.Exec(ctx, `UPDATE chat_turns SET state = ?, reply = ?, tools = ?, approvals = ?, failure = ? WHERE id = ?`,
		turn.State, turn.Reply, db.JSON(turn.Tools), db.JSON(turn.Approvals), turn.Failure, turn.ID)
}

func (s *Service) ownTurns(ctx context.Context, actor access.Actor, namespaceID, agentID, session string, turnID int64) ([]Turn, error) {
	if _, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID); err != nil {
		return nil, err
	}
	return s.turns(ctx, conversation{agentID, actor.ID, session}, turnID)
}

// turns returns a conversation's latest turns, or only the one with turnID.
func (s *Service) turns(ctx context.Context, c conversation, turnID int64) ([]Turn, error) {
	// Looked up first: an exchange is saved before it leaves the map.
	underWay, isAnswering := s.exchangeOf(c)
	turns, err := db.All(ctx, s.DB, scan, `
		SELECT `+columns+` FROM chat_turns WHERE agent_id = ? AND principal_id = ? AND session = ? AND ? IN (0, id)
		ORDER BY id DESC LIMIT ?`, c.agentID, c.ownerID, c.session, turnID, historyLength)
	if isAnswering && len(turns) > 0 && turns[0].State == Answering {
		if sofar := underWay.soFar(); sofar.ID == turns[0].ID {
			turns[0] = sofar
		}
	}
	slices.Reverse(turns)
	return turns, err
}

const columns = `id, session, state, message, author, reply, tools, approvals, failure, created_at`

func scan(row db.Row) (t Turn, err error) {
	err = row.Scan(&t.ID, &t.Session, &t.State, &t.Message, &t.Author, &t.Reply, db.JSON(&t.Tools), db.JSON(&t.Approvals), &t.Failure, &t.CreatedAt)
	return t, err
}
