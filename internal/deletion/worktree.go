package deletion

import (
	"cmp"
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/worktree"
)

// The operations in this file are for whoever may operate the Agent, and for the Agent itself.

// WorktreeDeletion is the record of removing one worktree.
type WorktreeDeletion struct {
	WorktreeID string `json:"worktreeId"`
	AgentID    string `json:"agentId"`
	Name       string `json:"name"`
	Progress

	requestedBy string
	forced      bool
}

// WorktreePreview is what deleting a worktree would do.
type WorktreePreview struct {
	Worktree worktree.Worktree `json:"worktree"`
	Effect
}

// PreviewWorktree says what deleting a worktree would do.
func (s *Service) PreviewWorktree(ctx context.Context, actor access.Actor, namespaceID, agentID, worktreeID string) (p WorktreePreview, err error) {
	defer worded(&err)
	w, last, err := s.worktreeFor(ctx, actor, namespaceID, agentID, worktreeID)
	if err != nil {
		return p, err
	}
	p = WorktreePreview{Worktree: w, Effect: Effect{
		Goes: []Item{
			{"card", "Its card, with its sessions and their messages"},
			{"directory", "The directory " + w.Directory + ", with the files that git ignores"},
			{"branch", "The local branch " + w.Branch},
		},
		Stays: []Item{{"checkout", "The main checkout of “" + w.RepositoryRef + "”, and every other branch"}, {"remote", "Whatever was pushed"}},
		Risk:  s.riskOf(ctx, nil),
	}}
	if !isForfeit(w, last) {
		p.Risk = s.worktreeRisk(ctx, w)
	}
	p.NeedsForce = p.Risk.NeedsForce()
	return p, nil
}

// DeleteWorktree returns nil only once the worktree's card, directory and local
// branch are verified to be gone. Unless forced, it refuses to lose uncommitted or
// unpushed work. If a step fails, the error gives the cause and lists what remains.
// The deletion goes on if ctx ends.
func (s *Service) DeleteWorktree(ctx context.Context, actor access.Actor, namespaceID, agentID, worktreeID string, force bool) (err error) {
	defer worded(&err)
	if err := s.RequestWorktree(ctx, actor, namespaceID, agentID, worktreeID, force); err != nil {
		return err
	}
	var d WorktreeDeletion
	err = s.Agents.Changes.Until(ctx, worktreeID, func() (_ bool, err error) {
		if cause, isStalled := s.stalled.Load(worktreeID); isStalled {
			return false, cause.(error)
		}
		d, err = s.findWorktree(ctx, worktreeID)
		return !d.UnderWay(), err
	})
	switch {
	case err != nil, d.State == Deleted:
		return err
	case d.State == Failed:
		return d.asError(d.Name)
	}
	// It was called off, or its record has gone with the Agent.
	w, err := s.Worktrees.Load(ctx, agentID, worktreeID)
	if err != nil {
		return err
	}
	return cmp.Or(s.worktreeRisk(ctx, w).refusal(), errCalledOff)
}

var errCalledOff error = fault.At(fault.ResourceConflict, ForcePath, "The worktree changed while it was being stopped, so it was not deleted. Try again")

// RequestWorktree is [Service.DeleteWorktree] that does not wait. Asking again
// joins a deletion under way, or retries one that failed.
func (s *Service) RequestWorktree(ctx context.Context, actor access.Actor, namespaceID, agentID, worktreeID string, force bool) (err error) {
	defer worded(&err)
	w, last, err := s.worktreeFor(ctx, actor, namespaceID, agentID, worktreeID)
	if err != nil {
		return err
	}
	var objection error
	if !force && !last.UnderWay() && !isForfeit(w, last) {
		objection = s.worktreeRisk(ctx, w).refusal()
	}
	return s.Worktrees.Change(ctx, actor, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) error {
		audit.Describe(ctx, "delete-worktree", worktreeID)
		if force {
			audit.Describe(ctx, "delete-worktree", worktreeID+", whatever work it has")
		}
		w, last, err := s.worktreeFor(ctx, actor, namespaceID, agentID, worktreeID)
		switch {
		case err != nil:
			return err
		case last.UnderWay():
			return s.setForced(ctx, worktreeID, force || last.forced)
		case objection != nil:
			return objection
		}
		return s.beginWorktree(ctx, actor, w, force || isForfeit(w, last))
	})
}

// WorktreeStatus returns the last deletion of a worktree, also once that is gone.
// It is zero if there has been none.
func (s *Service) WorktreeStatus(ctx context.Context, actor access.Actor, namespaceID, agentID, worktreeID string) (d WorktreeDeletion, err error) {
	defer worded(&err)
	if _, err := s.Worktrees.Authorize(ctx, actor, namespaceID, agentID); err != nil {
		return d, err
	}
	if d, err = s.findWorktree(ctx, worktreeID); d.AgentID != agentID {
		return WorktreeDeletion{}, err
	}
	return d, err
}

// worktreeFor also returns the last deletion of the worktree, if there has been one.
func (s *Service) worktreeFor(ctx context.Context, actor access.Actor, namespaceID, agentID, worktreeID string) (w worktree.Worktree, last WorktreeDeletion, err error) {
	a, err := s.Worktrees.Authorize(ctx, actor, namespaceID, agentID)
	if err := cmp.Or(err, a.RequireActive()); err != nil {
		return w, last, err
	}
	if w, err = s.Worktrees.Load(ctx, agentID, worktreeID); err != nil {
		return w, last, err
	}
	last, err = s.findWorktree(ctx, worktreeID)
	return w, last, err
}

// isForfeit reports whether a worktree's files were given up already, or were
// never anyone's work because it never became ready.
func isForfeit(w worktree.Worktree, last WorktreeDeletion) bool {
	return last.forced || last.State == "" && w.State != worktree.Ready
}

func (s *Service) beginWorktree(ctx context.Context, actor access.Actor, w worktree.Worktree, forced bool) error {
	if err := s.Worktrees.MarkDeleting(ctx, w); err != nil {
		return err
	}
	err := s.DB.Exec(ctx, `
		INSERT OR REPLACE INTO worktree_deletions (worktree_id, agent_id, name, requested_by, requested_at, forced, state, step)
		VALUES (?, ?, ?, ?, ?, ?, ?, '')`, w.ID, w.AgentID, w.Name, actor.ID, time.Now(), forced, Queued)
	if err != nil {
		return err
	}
	s.Jobs.Interrupt(ctx, w.ID)
	return s.Jobs.Enqueue(ctx, deleteWorktreeJob, w.ID)
}

func (s *Service) setForced(ctx context.Context, worktreeID string, forced bool) error {
	return s.DB.Exec(ctx, `UPDATE worktree_deletions SET forced = ? WHERE worktree_id = ?`, forced, worktreeID)
}

// findWorktree returns the zero WorktreeDeletion if there is none.
func (s *Service) findWorktree(ctx context.Context, worktreeID string) (WorktreeDeletion, error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (d WorktreeDeletion, err error) {
		err = row.Scan(&d.WorktreeID, &d.AgentID, &d.Name, &d.requestedBy, &d.forced, &d.State, &d.Step, &d.Failure, db.JSON(&d.Remaining))
		return d, err
	}, `SELECT worktree_id, agent_id, name, requested_by, forced, state, step, failure, remaining FROM worktree_deletions WHERE worktree_id = ?`, worktreeID)
}
