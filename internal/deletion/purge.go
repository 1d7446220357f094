package deletion

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
)

// Purge queues the removal of an Agent from the trash, for good. Asking again
// joins a purge under way, or retries one that is blocked.
func (s *Service) Purge(ctx context.Context, actor access.Actor, namespaceID, agentID string) (t Trashed, err error) {
	defer worded(&err)
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if t, err = s.trashedFor(ctx, actor, access.Delete, namespaceID, agentID); err != nil {
			return err
		}
		if t.State == Restoring {
			return fault.New(fault.ResourceConflict, "“%s” is being restored", t.Name)
		}
		if err := s.condemn(ctx, `agent_id = ?`, agentID); err != nil {
			return err
		}
		if t, err = s.trashedFor(ctx, actor, access.Delete, namespaceID, agentID); err != nil {
			return err
		}
		return s.auditPurge(ctx, actor, namespaceID, agentID, t.Name, "")
	})
	return t, err
}

// Expire queues the purge of the Agents whose time in the trash is over, which
// also retries those that are blocked, and forgets old deletions of worktrees.
func (s *Service) Expire(ctx context.Context) error {
	now := time.Now()
	return s.DB.Write(ctx, func(ctx context.Context) error {
		// Files that were found with no Agent have a time to go, and nothing else.
		err := s.DB.Exec(ctx, `
			INSERT OR IGNORE INTO trash (agent_id, namespace_id, state, deleted_at, uses)
			SELECT agent_id, namespace_id, ?1, ?2, '[]' FROM deletions WHERE purge_at < ?2`, Kept, now)
		if err != nil {
			return err
		}
		if err := s.condemn(ctx, `agent_id IN (SELECT agent_id FROM deletions WHERE purge_at < ?)`, now); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM worktree_deletions WHERE state = ? AND requested_at < ?`, Deleted, now.Add(-s.Retention))
	})
}

// EmptyTrash queues the purge of a Namespace's deleted Agents. It is part of
// deleting that Namespace, which has authorized it.
func (s *Service) EmptyTrash(ctx context.Context, namespaceID string) error {
	return s.condemn(ctx, `namespace_id = ?`, namespaceID)
}

// condemn marks the Agents in the trash that meet a condition. One job purges them
// in turn, so that many purges cost the disk and the queue no more than one.
func (s *Service) condemn(ctx context.Context, condition string, arg any) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		underWay, err := s.nextToPurge(ctx)
		if err != nil {
			return err
		}
		err = s.DB.Exec(ctx, `UPDATE deletions SET purge_at = min(purge_at, ?) WHERE agent_id IN (SELECT agent_id FROM trash WHERE `+condition+`)`, time.Now(), arg)
		if err != nil {
			return err
		}
		marked, err := s.DB.Changed(ctx, `UPDATE trash SET state = ?, failure = '', remaining = '[]' WHERE state <> ? AND `+condition, Purging, Restoring, arg)
		if err != nil || !marked || underWay != "" {
			return err
		}
		return s.Jobs.Enqueue(ctx, purgeJob, "trash")
	})
}

func (s *Service) nextToPurge(ctx context.Context) (agentID string, err error) {
	return db.Get(ctx, s.DB, nil, db.Column[string], `SELECT agent_id FROM trash WHERE state = 'purging' ORDER BY id LIMIT 1`)
}

// purgeAll is the job.
func (s *Service) purgeAll(ctx context.Context, _ string) error {
	for {
		agentID, err := s.nextToPurge(ctx)
		if err != nil || agentID == "" {
			return err
		}
		if err := s.purge(ctx, agentID); err != nil {
			return err
		}
	}
}

// purge removes a condemned Agent, or records why it could not.
func (s *Service) purge(ctx context.Context, agentID string) error {
	unlock, err := s.moving.Lock(ctx, agentID)
	if err != nil {
		return err
	}
	defer unlock()
	defer s.Agents.Notify(ctx, agentID)
	if state, err := s.trashStateOf(ctx, agentID); err != nil || state != Purging {
		return err
	}
	look := func(ctx context.Context) ([]string, error) {
		left, err := s.Driver.InspectTrash(ctx, agentID)
		return left.Remains, err
	}
	if err = s.dropRows(ctx, agentID); err == nil {
		err = s.Driver.Purge(ctx, agentID)
	}
	if err == nil {
		err = verify(ctx, look)
	}
	switch {
	case err == nil:
		return s.forgetTrashed(ctx, agentID)
	case isInterruption(ctx, err):
		return err
	}
	s.Log.ErrorContext(ctx, "purge blocked", "agent", agentID, "error", err)
	return s.DB.Exec(ctx, `UPDATE trash SET state = ?, failure = ?, remaining = ? WHERE agent_id = ?`,
		PurgeBlocked, explain(ctx, err), db.JSON(remains(ctx, look)), agentID)
}

// dropRows takes a few at a time, so that a long chat history keeps no other write waiting.
func (s *Service) dropRows(ctx context.Context, agentID string) (err error) {
	for more := true; more && err == nil; {
		more, err = s.DB.Changed(ctx, `DELETE FROM trashed_rows WHERE id IN (SELECT id FROM trashed_rows WHERE agent_id = ? LIMIT 200)`, agentID)
	}
	return err
}

func (s *Service) forgetTrashed(ctx context.Context, agentID string) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		d, err := s.find(ctx, agentID)
		if err != nil {
			return err
		}
		if err := s.DB.Exec(ctx, `DELETE FROM trash WHERE agent_id = ?`, agentID); err != nil {
			return err
		}
		if err := s.DB.Exec(ctx, `UPDATE deletions SET purge_at = NULL WHERE agent_id = ?`, agentID); err != nil {
			return err
		}
		return s.auditPurge(ctx, access.Cleanup, d.NamespaceID, agentID, d.Name, "Checked that nothing remains")
	})
}

func (s *Service) auditPurge(ctx context.Context, actor access.Actor, namespaceID, agentID, name, detail string) error {
	return audit.Record(ctx, s.DB, audit.Event{
		ActorID: actor.ID, ActorName: actor.Name, Action: "purge", Detail: detail, Outcome: audit.Succeeded,
		NamespaceID: namespaceID, TargetKind: string(access.KindAgent), TargetID: agentID, TargetName: name,
	})
}
