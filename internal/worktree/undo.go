package worktree

import (
	"cmp"
	"context"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/outage"
)

// abandon has the job undo a worktree that is still being created.
func (s *Service) abandon(ctx context.Context, w Worktree, cause error) error {
	_, err := s.update(ctx, w, `UPDATE worktrees SET state = ?2, failure = ?3 WHERE id = ?1 AND state = ?4`, Undoing, db.JSON(fault.From(cause)), Creating)
	return err
}

// undo removes what a failed creation made. If it cannot, the card stays for a person to delete.
func (s *Service) undo(ctx context.Context, w Worktree) error {
	state, reason := Failed, ""
	if err := s.clear(ctx, w); err != nil {
		if ctx.Err() != nil || outage.Is(err) {
			return err
		}
		s.Log.ErrorContext(ctx, "failed worktree not removed", "agent", w.AgentID, "worktree", w.ID, "error", err)
		state, reason = Blocked, w.failure.Message+", and Berth could not remove what it had made. "+fault.From(err).Message
	}
	_, err := s.update(ctx, w, `UPDATE worktrees SET state = ?2, reason = ?3 WHERE id = ?1 AND state = ?4`, state, reason, Undoing)
	return err
}

func (s *Service) clear(ctx context.Context, w Worktree) error {
	a, err := s.Agents.Load(ctx, w.AgentID)
	// A command begun now could get in the way of the Agent's own deletion.
	if err := cmp.Or(err, a.RequireActive()); err != nil {
		return err
	}
	if err := s.Halt(ctx, w); err != nil {
		return err
	}
	if err := s.Remove(ctx, w); err != nil {
		return err
	}
	remains, err := s.Remains(ctx, w)
	if err == nil && len(remains) > 0 {
		err = fault.New(fault.ResourceConflict, "Parts of it are still there. Delete the worktree")
	}
	return err
}

var errTrashed = fault.New(fault.ResourceConflict, "The Agent was deleted before the worktree was ready")

// ClearUp queues the undoing of a creation that the Agent's deletion cut short, or
// kept from being undone. It is part of restoring, which has authorized it.
func (s *Service) ClearUp(ctx context.Context, w Worktree) error {
	isUnfinished, err := s.update(ctx, w, `UPDATE worktrees SET state = ?2, failure = ?3, reason = '' WHERE id = ?1 AND state IN (?2, ?4, ?5)`,
		Undoing, db.JSON(errTrashed), Creating, Blocked)
	if err != nil || !isUnfinished {
		return err
	}
	return s.Jobs.Enqueue(ctx, createJob, w.ID)
}
