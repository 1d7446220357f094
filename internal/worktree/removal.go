package worktree

import (
	"context"
	"strings"

	"berth/internal/chat"
	"berth/internal/checkout"
	"berth/internal/fault"
)

// The methods in this file are the steps of deleting a worktree, in their order,
// with [Service.Halt] after the first. Each can run twice, works while the Agent
// is stopped, and is part of an operation that has authorized already.

// The statuses with which remove.sh refuses.
const (
	locked       = 10
	branchInUse  = 11
	notRemovable = 12
)

// MarkDeleting keeps any new session or script from starting in a worktree, and
// a creation under way from finishing. It joins ctx's transaction, and fails with
// [ErrMissing] if the worktree has gone.
func (s *Service) MarkDeleting(ctx context.Context, w Worktree) error {
	return s.mark(ctx, w, Deleting, "")
}

// MarkBlocked is [Service.MarkDeleting] for a deletion that failed. The card shows the reason.
func (s *Service) MarkBlocked(ctx context.Context, w Worktree, reason string) error {
	return s.mark(ctx, w, Blocked, reason)
}

// Unmark gives back a worktree whose deletion was called off before [Service.Remove].
// One that never became ready stays as it is.
func (s *Service) Unmark(ctx context.Context, w Worktree) error {
	_, err := s.update(ctx, w, `UPDATE worktrees SET state = ?2, reason = '' WHERE id = ?1 AND workspace <> ''`, Ready)
	return err
}

func (s *Service) mark(ctx context.Context, w Worktree, state State, reason string) error {
	return missingUnless(s.update(ctx, w, `UPDATE worktrees SET state = ?2, reason = ?3 WHERE id = ?1 AND state <> 'failed'`, state, reason))
}

// Remove removes a worktree's directory, git's record of it, and the local branch
// that Berth made for it, whatever is checked out there. It follows no link, and
// parts that are gone count as removed. The branch stays if it has become the
// repository's default. If the worktree is locked, or its branch is checked out
// elsewhere, nothing is touched. A failure is a fault that says what to do.
func (s *Service) Remove(ctx context.Context, w Worktree) error {
	unlock, err := s.lockClone(ctx, w)
	if err != nil {
		return err
	}
	defer unlock()
	_, err = s.git(ctx, w.AgentID, writeTimeout, script("remove", w.args()...))
	switch status := exitStatus(err); {
	case lacksWorkspace(err):
		return nil
	case status == locked:
		return fault.New(fault.ResourceConflict, "The worktree is locked. Have the Agent run “git -C %s worktree unlock %s” in its workspace, and try again",
			checkout.Dir(w.RepositoryID), w.ID)
	case status == branchInUse:
		return s.explain(ctx, w.AgentID, err, fault.ResourceConflict, "The worktree's branch is checked out elsewhere. Have the Agent switch to another branch there, and try again. It is in")
	case status == notRemovable:
		return s.explain(ctx, w.AgentID, err, fault.ResourceConflict,
			"A file in the Agent's workspace cannot be removed. Give it to the user that Berth runs as, or remove it by hand, and try again. The cause")
	}
	return s.explain(ctx, w.AgentID, err, fault.ResourceConflict, "Git could not remove the worktree")
}

// Remains lists in plain words what is left of a worktree besides its card, by looking.
func (s *Service) Remains(ctx context.Context, w Worktree) (remains []string, err error) {
	sessions, err := s.sessions(ctx, w)
	if err != nil {
		return nil, err
	}
	for _, session := range sessions {
		if session.State == chat.Answering {
			remains = append(remains, "The session “"+session.Title+"”, which is still at work")
		}
	}
	if s.tasks.find(w.ID) != nil {
		remains = append(remains, "A script that is still running")
	}
	output, err := s.git(ctx, w.AgentID, lookTimeout, script("remains", w.args()...))
	if err != nil && !lacksWorkspace(err) {
		return remains, s.explain(ctx, w.AgentID, err, fault.ResourceConflict, "Berth could not see what is left of the worktree")
	}
	for _, part := range []struct{ word, sentence string }{
		{"directory", "The directory " + w.Directory + " in the Agent's workspace"},
		{"record", "Git's record of the worktree in the clone of “" + w.RepositoryRef + "”"},
		{"branch", "The local branch " + w.Branch},
	} {
		if strings.Contains(output, part.word) {
			remains = append(remains, part.sentence)
		}
	}
	return remains, nil
}

// Forget removes a worktree's card with its sessions. It joins ctx's transaction,
// and fails with [ErrMissing] if the card has gone already.
func (s *Service) Forget(ctx context.Context, w Worktree) error {
	return missingUnless(s.update(ctx, w, `DELETE FROM worktrees WHERE id = ?1 AND state <> 'failed'`))
}

func missingUnless(changed bool, err error) error {
	if err == nil && !changed {
		return ErrMissing
	}
	return err
}
