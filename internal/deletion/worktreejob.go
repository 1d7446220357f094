package deletion

import (
	"cmp"
	"context"
	"errors"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/worktree"
)

// worktreeRemoval has the steps of deleting one worktree.
type worktreeRemoval struct {
	*Service
	worktree    worktree.Worktree
	namespaceID string
	requester   access.Actor
}

// removeWorktree is the job.
func (s *Service) removeWorktree(ctx context.Context, worktreeID string) error {
	record, err := s.findWorktree(ctx, worktreeID)
	if err != nil || !record.UnderWay() {
		return err
	}
	a, err := s.Agents.Load(ctx, record.AgentID)
	if err != nil {
		return err
	}
	r := &worktreeRemoval{Service: s, namespaceID: a.NamespaceID, requester: access.Actor{ID: record.requestedBy}}
	if r.worktree, err = s.Worktrees.Load(ctx, a.ID, worktreeID); fault.Is(err, fault.NotFound) {
		return s.dropWorktreeRecord(ctx, worktreeID)
	} else if err != nil {
		return err
	}
	return s.carryOut(ctx, removal{
		subjectID: worktreeID,
		steps:     WorktreeSteps(),
		work:      map[Step]func(context.Context) error{StepStop: r.stop, StepRemove: r.remove},
		look:      func(ctx context.Context) ([]string, error) { return s.Worktrees.Remains(ctx, r.worktree) },
		record:    cardRemains, forget: r.forget,
		save: func(ctx context.Context, p Progress) error { return s.saveWorktree(ctx, r.worktree, p) },
	})
}

const cardRemains = "Its card"

func (r *worktreeRemoval) stop(ctx context.Context) (err error) {
	if r.requester, err = r.Access.Requester(ctx, r.requester.ID); err != nil {
		return err
	}
	if _, err := r.Worktrees.Authorize(ctx, r.requester, r.namespaceID, r.worktree.AgentID); err != nil {
		return err
	}
	return r.Worktrees.Halt(ctx, r.worktree)
}

// remove looks for work once more, since a session may have written some between
// the request and the stop, and no trash keeps a worktree.
func (r *worktreeRemoval) remove(ctx context.Context) error {
	record, err := r.findWorktree(ctx, r.worktree.ID)
	if err != nil {
		return err
	}
	if record.forced {
		return r.Worktrees.Remove(ctx, r.worktree)
	}
	work, err := r.Worktrees.WorkIn(ctx, r.worktree)
	if err != nil {
		return err
	}
	if work.AtRisk() {
		return r.callOff(ctx)
	}
	// From here on, what git calls uncommitted may be Berth's own doing.
	if err := r.setForced(ctx, r.worktree.ID, true); err != nil {
		return err
	}
	err = r.Worktrees.Remove(ctx, r.worktree)
	if err != nil && !r.worktreeRisk(ctx, r.worktree).NeedsForce() {
		// Nothing was touched, so work that is done before a retry still counts.
		return errors.Join(err, r.setForced(ctx, r.worktree.ID, false))
	}
	return err
}

// callOff gives the worktree back, stopped.
func (r *worktreeRemoval) callOff(ctx context.Context) error {
	return cmp.Or(r.DB.Write(ctx, func(ctx context.Context) error {
		return errors.Join(r.Worktrees.Unmark(ctx, r.worktree), r.dropWorktreeRecord(ctx, r.worktree.ID))
	}), errOvertaken)
}

func (r *worktreeRemoval) forget(ctx context.Context) error {
	return r.Worktrees.Change(ctx, r.requester, r.namespaceID, r.worktree.AgentID, func(ctx context.Context, _ agent.Agent) error {
		audit.Describe(ctx, "delete-worktree", r.worktree.ID+", and checked that nothing remains")
		if err := r.saveWorktree(ctx, r.worktree, Progress{State: Deleted, Step: StepVerify}); err != nil {
			return err
		}
		return r.Worktrees.Forget(ctx, r.worktree)
	})
}

// saveWorktree fails with errOvertaken if something else has ended the deletion.
func (s *Service) saveWorktree(ctx context.Context, w worktree.Worktree, p Progress) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		saved, err := s.DB.Changed(ctx, `
			UPDATE worktree_deletions SET state = ?, step = ?, failure = ?, remaining = ? WHERE worktree_id = ? AND state IN ('queued', 'running')`,
			p.State, p.Step, p.Failure, db.JSON(p.Remaining), w.ID)
		if err != nil || !saved {
			return cmp.Or(err, errOvertaken)
		}
		s.Agents.Notify(ctx, w.ID)
		s.Agents.Notify(ctx, w.AgentID)
		if p.State != Failed {
			return nil
		}
		return s.Worktrees.MarkBlocked(ctx, w, p.Failure)
	})
}

func (s *Service) dropWorktreeRecord(ctx context.Context, worktreeID string) error {
	defer s.Agents.Notify(ctx, worktreeID)
	return s.DB.Exec(ctx, `DELETE FROM worktree_deletions WHERE worktree_id = ?`, worktreeID)
}

// overtakeWorktrees ends the deletions of an Agent's worktrees as its own begins.
// They would take a directory that has gone to the trash for one that they removed.
func (s *Service) overtakeWorktrees(ctx context.Context, agentID string) error {
	all, err := s.Worktrees.LoadAll(ctx, agentID)
	if err != nil {
		return err
	}
	for _, w := range all {
		record, err := s.findWorktree(ctx, w.ID)
		if record.UnderWay() {
			s.Jobs.Interrupt(ctx, w.ID)
			err = s.saveWorktree(ctx, w, Progress{
				State: Failed, Step: cmp.Or(record.Step, StepStop),
				Failure:   "The Agent's own deletion began first. If the Agent is restored, try again",
				Remaining: []string{"Whatever is left of its directory and branch, which goes to the trash with the Agent", cardRemains},
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// clearUpWorktrees has a restored Agent's half-made worktrees undone. One whose own
// deletion was overtaken may hold work, and waits for a person to try again.
func (s *Service) clearUpWorktrees(ctx context.Context, agentID string) error {
	all, err := s.Worktrees.LoadAll(ctx, agentID)
	if err != nil {
		return err
	}
	for _, w := range all {
		record, err := s.findWorktree(ctx, w.ID)
		if err == nil && record.State == "" {
			err = s.Worktrees.ClearUp(ctx, w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
