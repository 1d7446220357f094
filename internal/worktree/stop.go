package worktree

import (
	"context"
	"errors"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/fault"
)

// stopTimeout is longer than a runtime is given to end a turn.
const stopTimeout = 45 * time.Second

// Stop ends a worktree's sessions and scripts, and returns once they are gone.
// Its files and branch stay, unless it was still being created: that is undone.
func (s *Service) Stop(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) error {
	var w Worktree
	err := s.Change(ctx, actor, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) (err error) {
		audit.Describe(ctx, "stop-worktree", id)
		if w, err = s.Load(ctx, agentID, id); err != nil {
			return err
		}
		return s.abandon(ctx, w, errStopped)
	})
	if err != nil {
		return err
	}
	return s.Halt(ctx, w)
}

// Halt ends a worktree's sessions, its scripts and its creation, and returns nil
// only once they are gone. It is part of an operation that has authorized already.
func (s *Service) Halt(ctx context.Context, w Worktree) error {
	return fault.Join(s.stopScripts(ctx, w), s.stopSessions(ctx, w, ""))
}

func (s *Service) stopScripts(ctx context.Context, w Worktree) error {
	patience, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	ending := s.tasks.stop(patience, w.ID)
	// This names a process that will not stop, and finds any that an earlier server left.
	if err := s.Driver.StopGroup(ctx, w.AgentID, w.ID); err != nil {
		return err
	}
	return unlessOverdue(ctx, ending, "A script in “%s” will not stop. Stop the Agent, and try again", w)
}

// stopSessions stops them all if session is empty.
func (s *Service) stopSessions(ctx context.Context, w Worktree, session string) error {
	patience, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	return unlessOverdue(ctx, s.Chats.StopIn(patience, w.room(), session), "A session in “%s” will not stop. Stop the Agent, and try again", w)
}

// unlessOverdue words a wait that ran out, and passes other errors through.
func unlessOverdue(ctx context.Context, err error, format string, w Worktree) error {
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(ctx.Err(), context.Canceled) {
		return fault.New(fault.ResourceConflict, format, w.Name).Because(err)
	}
	return err
}
