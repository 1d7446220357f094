package worktree

import (
	"context"
	"database/sql"
	"time"

	"berth/internal/db"
	"berth/internal/naming"
	"berth/internal/repository"
)

const selectAll = `
	SELECT id, agent_id, name, repository_id, repository_ref, base_branch, base_commit, workspace, task, section,
	       state, reason, failure, setup, run, creator_id, creator_name, created_at
	FROM worktrees`

// Load returns one of an Agent's worktrees, or [ErrMissing]. It is part of an
// operation that has authorized already.
func (s *Service) Load(ctx context.Context, agentID, id string) (Worktree, error) {
	return db.Get(ctx, s.DB, ErrMissing, scan, selectAll+` WHERE agent_id = ? AND id = ? AND state <> 'failed'`, agentID, id)
}

// LoadAll is [Service.Load] for all of an Agent's worktrees, oldest first.
func (s *Service) LoadAll(ctx context.Context, agentID string) ([]Worktree, error) {
	return db.All(ctx, s.DB, scan, selectAll+` WHERE agent_id = ? AND state <> 'failed' ORDER BY rowid`, agentID)
}

func (s *Service) loadPage(ctx context.Context, agentID string, r db.Range) (db.Page[Worktree], error) {
	return db.Paged(ctx, s.DB, r, scan, func(w Worktree) string { return naming.Key(w.Name) },
		selectAll+` WHERE agent_id = :agent AND state <> 'failed' AND name_key > :after ORDER BY name_key LIMIT :limit`, sql.Named("agent", agentID))
}

// lastFailure returns nil unless someone's latest creation began within the hour and failed.
func (s *Service) lastFailure(ctx context.Context, agentID, creatorID string) (*Attempt, error) {
	w, err := db.Get(ctx, s.DB, nil, scan, selectAll+` WHERE agent_id = ? AND creator_id = ? ORDER BY rowid DESC LIMIT 1`, agentID, creatorID)
	if err != nil || w.State != Failed || time.Since(w.CreatedAt) > time.Hour {
		return nil, err
	}
	return &Attempt{Worktree: w, Failure: w.failure}, nil
}

// record also finds a creation that failed. It returns the zero Worktree if there is none.
func (s *Service) record(ctx context.Context, id string) (Worktree, error) {
	return db.Get(ctx, s.DB, nil, scan, selectAll+` WHERE id = ?`, id)
}

// update runs a statement whose first parameter is the worktree's ID, tells the
// Agent's watchers, and reports whether a row changed.
func (s *Service) update(ctx context.Context, w Worktree, statement string, args ...any) (changed bool, err error) {
	changed, err = s.DB.Changed(ctx, statement, append([]any{w.ID}, args...)...)
	s.Agents.Notify(ctx, w.AgentID)
	return changed, err
}

func scan(row db.Row) (w Worktree, err error) {
	err = row.Scan(&w.ID, &w.AgentID, &w.Name, &w.RepositoryID, &w.RepositoryRef, &w.BaseBranch, &w.baseCommit, &w.workspace, &w.Task, &w.Section,
		&w.State, &w.Reason, db.JSON(&w.failure), db.JSON(&w.Setup), db.JSON(&w.Run), &w.creatorID, &w.CreatedBy, &w.CreatedAt)
	w.Branch, w.Directory = repository.BranchPrefix(w.AgentID)+w.ID, Dir(w.ID)
	return w, err
}
