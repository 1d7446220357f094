package deletion

import (
	"context"
	"errors"
	"io/fs"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// A restore moves the files and then writes the rows, and the second makes it so.
// Before either it queues a job that moves the files back unless the rows were
// written. So whenever Berth is killed, the Agent ends whole or in the trash.

// Restorable is an Agent in the trash, and what it would come back without.
type Restorable struct {
	Trashed
	Dropped []string `json:"dropped"`
}

// Restored is an Agent that is back, and what it came back without.
type Restored struct {
	agent.Agent
	Dropped []string `json:"dropped"`
}

// Restorable returns an Agent in the trash to an actor who may restore it: one of
// its former Owners or someone who administers every Agent of the Namespace, and
// in either case someone who may create Agents.
func (s *Service) Restorable(ctx context.Context, actor access.Actor, namespaceID, agentID string) (r Restorable, err error) {
	defer worded(&err)
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return r, err
	}
	if r.Trashed, err = s.trashedFor(ctx, actor, access.Administer, namespaceID, agentID); err != nil {
		return r, err
	}
	if r.State == Purging || r.State == PurgeBlocked {
		return Restorable{}, fault.New(fault.ResourceConflict, "“%s” is being deleted permanently, so it can no longer be restored", r.Name)
	}
	gone, err := s.goneOf(ctx, r.Trashed)
	if err != nil {
		return r, err
	}
	gone, err = s.masked(ctx, actor, namespaceID, gone)
	r.Dropped = []string{}
	for _, use := range gone {
		r.Dropped = append(r.Dropped, use.String())
	}
	return r, err
}

// Restore brings an Agent back from the trash, stopped and with actor as its only
// Owner. Actor must be able to operate its Secrets. A nil name keeps the one that it had.
func (s *Service) Restore(ctx context.Context, actor access.Actor, namespaceID, agentID string, name *string) (restored Restored, err error) {
	defer worded(&err)
	found, err := s.Restorable(ctx, actor, namespaceID, agentID)
	if err != nil {
		return restored, err
	}
	if name == nil {
		name = &found.Name
	}
	if err := naming.Check("Agent name", *name); err != nil {
		return restored, err
	}
	unlock, err := s.moving.Lock(ctx, agentID)
	if err != nil {
		return restored, err
	}
	defer unlock()
	if err := s.beginRestore(ctx, agentID); err != nil {
		return restored, err
	}

	err = s.Driver.Restore(ctx, agentID)
	hasFiles := err == nil
	switch {
	case hasFiles, errors.Is(err, fs.ErrNotExist):
		restored, err = s.revive(ctx, actor, namespaceID, agentID, *name)
	case errors.Is(err, compute.ErrNotManaged):
		err = compute.InTheWay(err, "restore")
	default:
		err = fault.New(fault.DependencyUnavailable, "%s", explain(ctx, err)).Because(err)
	}
	if err != nil {
		// The job would do this too, but a retry must not have to wait for it.
		_ = s.undoRestore(context.WithoutCancel(ctx), agentID)
		return Restored{}, err
	}
	if !hasFiles && restored.ActiveRevisionID != "" {
		restored.Dropped = append(restored.Dropped, "its files, which were not in the trash")
	}
	return restored, nil
}

func (s *Service) beginRestore(ctx context.Context, agentID string) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		marked, err := s.DB.Changed(ctx, `UPDATE trash SET state = ?1 WHERE agent_id = ?2 AND state IN (?1, ?3)`, Restoring, agentID, Kept)
		if err != nil {
			return err
		}
		if !marked {
			return errNotInTrash
		}
		return s.Jobs.Enqueue(ctx, settleJob, agentID)
	})
}

// settleRestore is the job. It waits for a restore under way.
func (s *Service) settleRestore(ctx context.Context, agentID string) error {
	unlock, err := s.moving.Lock(ctx, agentID)
	if err != nil {
		return err
	}
	defer unlock()
	return s.undoRestore(ctx, agentID)
}

func (s *Service) undoRestore(ctx context.Context, agentID string) error {
	if state, err := s.trashStateOf(ctx, agentID); err != nil || state != Restoring {
		return err
	}
	if err := s.Driver.Trash(ctx, agentID); err != nil && !errors.Is(err, compute.ErrNotManaged) {
		return err
	}
	defer s.Agents.Notify(ctx, agentID)
	return s.DB.Exec(ctx, `UPDATE trash SET state = ? WHERE agent_id = ?`, Kept, agentID)
}

// revive is the one transaction that makes the Agent exist again.
func (s *Service) revive(ctx context.Context, actor access.Actor, namespaceID, agentID, name string) (restored Restored, err error) {
	target := access.Agent(namespaceID, agentID)
	err = s.Access.Change(ctx, actor, access.Create, target, func(ctx context.Context) error {
		audit.Describe(ctx, "restore", "")
		found, err := s.Restorable(ctx, actor, namespaceID, agentID)
		if err != nil {
			return err
		}
		if err := s.amendRows(ctx, found.Trashed, name); err != nil {
			return err
		}
		if err := s.eachKeptTable(ctx, agentID, table.revive); err != nil {
			return err
		}
		if err := s.dropGone(ctx, found.Trashed); err != nil {
			return err
		}
		if err := s.DB.Exec(ctx, `DELETE FROM deletions WHERE agent_id = ?`, agentID); err != nil {
			return err
		}
		if err := s.Access.Bind(ctx, actor.ID, access.Owner, target); err != nil {
			return err
		}
		if restored.Agent, err = s.Agents.Load(ctx, agentID); err != nil {
			return err
		}
		if err := s.Deployments.ClearUp(ctx, restored.Agent); err != nil {
			return err
		}
		if err := s.clearUpWorktrees(ctx, agentID); err != nil {
			return err
		}
		restored.Dropped = found.Dropped
		s.Agents.Notify(ctx, agentID)
		return s.Agents.RequireCredentials(ctx, actor, restored.Agent)
	})
	return restored, err
}

// goneOf lists what a trashed Agent referred to and can no longer have: it was
// deleted, or is a Secret that has become a repository's token.
func (s *Service) goneOf(ctx context.Context, t Trashed) (gone []access.Use, err error) {
	for _, use := range t.uses {
		isGone, err := db.Get(ctx, s.DB, nil, db.Column[bool], `
			SELECT NOT EXISTS (SELECT 1 FROM resource_names WHERE id = ?1) OR EXISTS (SELECT 1 FROM protected_secrets WHERE secret_id = ?1)`, use.ID)
		if err != nil {
			return nil, err
		}
		if isGone {
			gone = append(gone, use)
		}
	}
	return gone, nil
}
