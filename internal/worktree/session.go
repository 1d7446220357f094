package worktree

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/naming"
)

// Session is a conversation that works in a worktree. Everyone who may operate
// the Agent can read it and write to it.
type Session struct {
	ID    string `json:"id"`
	Title string `json:"title" doc:"The start of its first message."`
	chat.Activity
	StartedBy string    `json:"startedBy"`
	CreatedAt time.Time `json:"createdAt"`
}

var errNoSession = fault.New(fault.NotFound, "There is no such session. Its worktree may have been deleted")

func (w Worktree) room() chat.Room {
	dir := path.Join(w.workspace, w.Directory)
	return chat.Room{AgentID: w.AgentID, ID: w.ID, Place: harness.Place{Workspace: w.workspace, Dir: dir, Briefing: fmt.Sprintf(
		"This conversation works in a git worktree of the repository %q. Its directory is %s, and its branch is %s, begun from %s. "+
			"Edit files and run commands in that directory only, stay on that branch, and follow the repository's own AGENTS.md if it has one. "+
			"If your access allows pushing, a plain `git push` there publishes the branch.",
		w.RepositoryRef, dir, w.Branch, w.BaseBranch)}}
}

// Prompt sends a message to one of a worktree's sessions, or begins a session if
// in names none. It returns at once.
func (s *Service) Prompt(ctx context.Context, actor access.Actor, namespaceID, agentID, id string, in chat.Input) (turn chat.Turn, err error) {
	if err := s.requirePresent(ctx, actor, namespaceID, agentID, id); err != nil {
		return turn, err
	}
	err = s.Change(ctx, actor, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "prompt-worktree", id)
		w, err := s.loadReady(ctx, agentID, id)
		if err == nil {
			turn, err = s.send(ctx, actor, a, w, in)
		}
		return err
	})
	return turn, err
}

func (s *Service) send(ctx context.Context, sender access.Actor, a agent.Agent, w Worktree, in chat.Input) (chat.Turn, error) {
	if in.Session != "" {
		if err := s.requireSession(ctx, w, in.Session); err != nil {
			return chat.Turn{}, err
		}
		return s.Chats.SendIn(ctx, w.room(), sender, a, in)
	}
	if err := s.requireRoomForSession(ctx, a.ID); err != nil {
		return chat.Turn{}, err
	}
	in.Session = naming.NewID("ses")
	turn, err := s.Chats.SendIn(ctx, w.room(), sender, a, in)
	if err != nil {
		return turn, err
	}
	return turn, s.DB.Exec(ctx, `INSERT INTO worktree_sessions (worktree_id, id, title, started_by, created_at) VALUES (?, ?, ?, ?, ?)`,
		w.ID, turn.Session, title(turn.Message), sender.Name, time.Now())
}

// requireRoomForSession counts the sessions of all of an Agent's worktrees together.
func (s *Service) requireRoomForSession(ctx context.Context, agentID string) error {
	count, err := db.Get(ctx, s.DB, nil, db.Column[int],
		`SELECT count(*) FROM worktree_sessions WHERE worktree_id IN (SELECT id FROM worktrees WHERE agent_id = ?)`, agentID)
	if count >= s.MaxSessions {
		return fault.New(fault.ResourceConflict, "An Agent can have %d sessions. Write to one of them, or delete a worktree that is finished", s.MaxSessions)
	}
	return err
}

// OfSession returns the worktree in which one of an Agent's sessions works.
func (s *Service) OfSession(ctx context.Context, actor access.Actor, namespaceID, agentID, session string) (Worktree, error) {
	if _, err := s.Authorize(ctx, actor, namespaceID, agentID); err != nil {
		return Worktree{}, err
	}
	return db.Get(ctx, s.DB, errNoSession, scan, selectAll+` WHERE agent_id = ? AND id = (SELECT worktree_id FROM worktree_sessions WHERE id = ?)`, agentID, session)
}

// History returns the latest turns of a session, oldest first.
func (s *Service) History(ctx context.Context, actor access.Actor, namespaceID, agentID, id, session string) ([]chat.Turn, error) {
	w, err := s.forOperator(ctx, actor, namespaceID, agentID, id)
	if err != nil {
		return nil, err
	}
	if err := s.requireSession(ctx, w, session); err != nil {
		return nil, err
	}
	return s.Chats.HistoryIn(ctx, w.room(), session)
}

// Follow is [chat.Service.Follow] for a turn in a worktree. It authorizes only as it begins.
func (s *Service) Follow(ctx context.Context, actor access.Actor, namespaceID, agentID, id string, turn chat.Turn, show func(chat.Turn)) (chat.Turn, error) {
	w, err := s.forOperator(ctx, actor, namespaceID, agentID, id)
	if err != nil {
		return turn, err
	}
	turn, err = s.Chats.FollowIn(ctx, w.room(), turn, show)
	if fault.Is(err, fault.NotFound) {
		err = ErrMissing
	}
	return turn, err
}

// StopSession returns once a session has no turn under way. It can be written to again.
func (s *Service) StopSession(ctx context.Context, actor access.Actor, namespaceID, agentID, id, session string) error {
	var w Worktree
	err := s.Change(ctx, actor, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) (err error) {
		audit.Describe(ctx, "stop-session", id)
		if w, err = s.Load(ctx, agentID, id); err != nil {
			return err
		}
		return s.requireSession(ctx, w, session)
	})
	if err != nil {
		return err
	}
	return s.stopSessions(ctx, w, session)
}

func (s *Service) requireSession(ctx context.Context, w Worktree, session string) error {
	_, err := db.Get(ctx, s.DB, errNoSession, db.Column[string], `SELECT id FROM worktree_sessions WHERE worktree_id = ? AND id = ?`, w.ID, session)
	return err
}

// sessions lists a worktree's, oldest first.
func (s *Service) sessions(ctx context.Context, w Worktree) ([]Session, error) {
	sessions, err := db.All(ctx, s.DB, func(row db.Row) (one Session, err error) {
		err = row.Scan(&one.ID, &one.Title, &one.StartedBy, &one.CreatedAt)
		return one, err
	}, `SELECT id, title, started_by, created_at FROM worktree_sessions WHERE worktree_id = ? ORDER BY rowid`, w.ID)
	if len(sessions) == 0 {
		return sessions, err
	}
	activities, err := s.Chats.ActivityIn(ctx, w.room())
	for i, session := range sessions {
		sessions[i].Activity = activities[session.ID]
	}
	return sessions, err
}

// forOperator loads a worktree for an operation that is not open to the Agent itself.
func (s *Service) forOperator(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) (Worktree, error) {
	if _, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID); err != nil {
		return Worktree{}, err
	}
	return s.Load(ctx, agentID, id)
}

func (s *Service) loadReady(ctx context.Context, agentID, id string) (Worktree, error) {
	w, err := s.Load(ctx, agentID, id)
	return w, cmp.Or(err, w.requireReady())
}

// requirePresent refuses a stale worktree. It looks, so it cannot be part of a transaction.
func (s *Service) requirePresent(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) error {
	a, err := s.Authorize(ctx, actor, namespaceID, agentID)
	if err != nil {
		return err
	}
	w, err := s.loadReady(ctx, agentID, id)
	if err := cmp.Or(a.RequireActive(), err); err != nil {
		return err
	}
	_, err = s.read(ctx, w, "present")
	return err
}
