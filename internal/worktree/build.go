package worktree

import (
	"cmp"
	"context"
	"errors"
	"path"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/chat"
	"berth/internal/fault"
	"berth/internal/jobs"
	"berth/internal/naming"
)

const (
	createJob    jobs.Kind = "create-worktree"
	setupTimeout           = 30 * time.Minute
	// maxPath bounds what the Agent says of a branch or a directory.
	maxPath = 4096
)

// The statuses with which add.sh refuses.
const (
	noClone      = 10
	noSuchBranch = 11
	noDefault    = 12
	cannotFetch  = 13
)

// work is the job. A creation is tried once: whatever stops it is its failure.
func (s *Service) work(ctx context.Context, id string) error {
	w, err := s.record(ctx, id)
	if err == nil && w.State == Creating {
		if err = s.tryCreating(ctx, id); err == nil {
			w, err = s.record(ctx, id)
		}
	}
	if err != nil || w.State != Undoing {
		return err
	}
	return s.undo(ctx, w)
}

// tryCreating leaves a worktree that was Creating either Ready or Undoing.
func (s *Service) tryCreating(ctx context.Context, id string) error {
	// Registered before the record is read, so that a stop is seen in one or the other.
	building, t, end, err := s.tasks.begin(ctx, id)
	if err != nil {
		return err
	}
	defer end()
	w, err := s.record(ctx, id)
	if err != nil || w.State != Creating {
		return err
	}
	err = s.build(building, t, w)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = errRestarted
	case building.Err() != nil:
		err = context.Cause(building)
	case fault.Is(err, fault.Internal):
		s.Log.ErrorContext(ctx, "worktree not created", "agent", w.AgentID, "worktree", id, "error", err)
		err = fault.New(fault.DependencyUnavailable, "Berth could not create the worktree. The server's log has the cause")
	}
	return s.abandon(context.WithoutCancel(ctx), w, err)
}

func (s *Service) build(ctx context.Context, t *task, w Worktree) error {
	grant, err := s.grantOf(ctx, w.AgentID, w.RepositoryRef)
	if err != nil {
		return err
	}
	if w, err = s.add(ctx, w); err != nil {
		return err
	}
	if grant.SetupScript != "" {
		if err := s.setUp(ctx, t, w, grant.SetupScript); err != nil {
			return err
		}
	}
	return s.finish(ctx, w)
}

// add fetches, makes the directory and the branch, and returns w with what it learned.
func (s *Service) add(ctx context.Context, w Worktree) (Worktree, error) {
	unlock, err := s.lockClone(ctx, w)
	if err != nil {
		return w, err
	}
	defer unlock()
	add := script("add", w.args()...)
	add.Group = w.ID
	output, err := s.git(ctx, w.AgentID, writeTimeout, add)
	switch status := exitStatus(err); {
	case status == noClone || lacksWorkspace(err):
		return w, fault.At(fault.ResourceConflict, "/repositoryRef", "The Agent's clone of “%s” is missing. Deploy the Agent again to clone it", w.RepositoryRef)
	case status == noSuchBranch:
		return w, fault.Invalid("/baseBranch", "“%s” has no branch “%s”. Enter one that it has, or leave Base branch empty", w.RepositoryRef, w.BaseBranch)
	case status == noDefault:
		return w, fault.Invalid("/baseBranch", "“%s” has no default branch. Enter a base branch", w.RepositoryRef)
	case status == cannotFetch:
		return w, s.explain(ctx, w.AgentID, err, fault.DependencyUnavailable, "“"+w.RepositoryRef+"” could not be fetched")
	case err != nil:
		return w, s.explain(ctx, w.AgentID, err, fault.DependencyUnavailable, "Git could not make the worktree")
	}
	mask, err := s.redactor(ctx, w.AgentID)
	if err != nil {
		return w, err
	}
	said := fields{output}
	for _, field := range []*string{&w.workspace, &w.BaseBranch, &w.baseCommit} {
		*field = naming.Shorten(printable(said.next()), maxPath)
	}
	if w.BaseBranch = mask.String(w.BaseBranch); !path.IsAbs(w.workspace) {
		return w, errors.New("the worktree's place was not reported")
	}
	return w, nil
}

func (s *Service) setUp(ctx context.Context, t *task, w Worktree, text string) error {
	if err := s.saveScript(ctx, w, setupColumn, Script{State: ScriptRunning}); err != nil {
		return err
	}
	tooSlow := fault.New(fault.DependencyUnavailable, "The setup script of “%s” did not finish within %.0f minutes", w.RepositoryRef, setupTimeout.Minutes())
	ctx, cancel := context.WithTimeoutCause(ctx, setupTimeout, tooSlow)
	defer cancel()
	ended, err := s.runScript(ctx, t, w, setupColumn, text)
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(context.Cause(ctx), err)
	case ended.State == ScriptStopped:
		return fault.New(fault.ResourceConflict, "The setup script was ended before it had finished, as happens when the Agent stops or is deployed. Create the worktree again")
	case ended.State == ScriptFailed:
		return fault.New(fault.DependencyUnavailable, "The setup script of “%s” failed with status %d", w.RepositoryRef, ended.ExitStatus)
	}
	return nil
}

// finish makes a worktree Ready and begins its first session, both or neither,
// if its creator may still ask for that.
func (s *Service) finish(ctx context.Context, w Worktree) error {
	if _, err := s.Access.Requester(ctx, w.creatorID); err != nil {
		return err
	}
	a, err := s.Agents.Load(ctx, w.AgentID)
	if err != nil {
		return err
	}
	creator := access.Actor{ID: w.creatorID, Name: w.CreatedBy}
	return s.Change(ctx, creator, a.NamespaceID, a.ID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "finish-worktree", w.ID)
		isWanted, err := s.update(ctx, w, `UPDATE worktrees SET state = ?2, workspace = ?3, base_branch = ?4, base_commit = ?5 WHERE id = ?1 AND state = ?6`,
			Ready, w.workspace, w.BaseBranch, w.baseCommit, Creating)
		switch {
		case err != nil:
			return err
		case !isWanted:
			return errStopped
		case w.Task == "":
			return nil
		}
		_, err = s.send(ctx, creator, a, w, chat.Input{Message: w.Task})
		return err
	})
}
