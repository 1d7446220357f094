package fleet

import (
	"context"
	"database/sql"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
)

const retention = 30 * 24 * time.Hour

const selectBatches = `
	SELECT number, id, namespace_id, action, owner_id, owner_name, requested_by, requester_name, created_at,
	       (SELECT json_group_array(json_object(
	            'agentId', agent_id, 'name', name, 'outcome', outcome, 'reason', reason, 'revisionId', revision_id) ORDER BY position)
	        FROM batch_items WHERE batch_id = batches.id)
	FROM batches`

// Get returns a batch to whoever asked for it, or administers the Namespace.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Batch, error) {
	b, err := s.load(ctx, id)
	if err != nil {
		return Batch{}, err
	}
	found := b.ID != "" && b.NamespaceID == namespaceID
	if found && b.RequestedBy == actor.ID {
		err = s.Access.Enter(ctx, actor, namespaceID)
	} else {
		err = s.Access.Require(ctx, actor, access.Administer, access.Namespace(namespaceID))
	}
	switch {
	case err != nil:
		return Batch{}, err
	case !found:
		return Batch{}, fault.New(fault.NotFound, "There is no such batch. Each is kept for 30 days")
	}
	return b, nil
}

// List returns, newest first, the batches that actor may get.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID string, r db.Range) (db.Page[Batch], error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return db.Page[Batch]{}, err
	}
	seesAll, err := s.Access.Allows(ctx, actor, access.Administer, access.Namespace(namespaceID))
	if err != nil {
		return db.Page[Batch]{}, err
	}
	return db.Paged(ctx, s.DB, r, scan, func(b Batch) string { return b.number }, selectBatches+`
		WHERE namespace_id = :namespace AND (:all OR requested_by = :actor) AND (:after = '' OR number < CAST(:after AS INTEGER))
		ORDER BY number DESC LIMIT :limit`, actor.Param(), sql.Named("namespace", namespaceID), sql.Named("all", seesAll))
}

// Halt leaves alone the Agents that a batch has not come to. Work under way goes on.
// It is for whoever may get the batch.
func (s *Service) Halt(ctx context.Context, actor access.Actor, namespaceID, id string) (b Batch, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if b, err = s.Get(ctx, actor, namespaceID, id); err != nil || b.Items.Count(Waiting) == 0 {
			return err
		}
		if err := s.haltWaiting(ctx, id, "Halted by "+actor.Name); err != nil {
			return err
		}
		if b, err = s.load(ctx, id); err != nil {
			return err
		}
		return s.auditHalt(ctx, actor, b)
	})
	return b, err
}

// Expire forgets the batches that ended long ago.
func (s *Service) Expire(ctx context.Context) error {
	return s.DB.Exec(ctx, `
		DELETE FROM batches WHERE created_at < ?
		AND NOT EXISTS (SELECT 1 FROM batch_items WHERE batch_id = batches.id AND outcome IN (?, ?))`, time.Now().Add(-retention), Waiting, Working)
}

func (s *Service) auditHalt(ctx context.Context, actor access.Actor, b Batch) error {
	name, err := s.Access.NameOf(ctx, access.Namespace(b.NamespaceID))
	if err != nil {
		return err
	}
	return audit.Record(ctx, s.DB, audit.Event{
		ActorID: actor.ID, ActorName: actor.Name, Action: "halt", NamespaceID: b.NamespaceID, Outcome: audit.Succeeded,
		TargetKind: string(access.KindNamespace), TargetID: b.NamespaceID, TargetName: name, Detail: b.Title(),
	})
}

// load returns the zero Batch if there is none.
func (s *Service) load(ctx context.Context, id string) (Batch, error) {
	return db.Get(ctx, s.DB, nil, scan, selectBatches+` WHERE id = ?`, id)
}

func (s *Service) insert(ctx context.Context, b Batch) error {
	err := s.DB.Exec(ctx, `
		INSERT INTO batches (id, namespace_id, action, requested_by, requester_name, owner_id, owner_name, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		b.ID, b.NamespaceID, b.Action, b.RequestedBy, b.RequesterName, b.OwnerID, b.OwnerName, b.CreatedAt)
	if err != nil {
		return err
	}
	return s.DB.Exec(ctx, `
		INSERT INTO batch_items (batch_id, position, agent_id, name, outcome, reason)
		SELECT ?, key, value ->> 'agentId', coalesce(value ->> 'name', ''), value ->> 'outcome', coalesce(value ->> 'reason', '') FROM json_each(?)`,
		b.ID, db.JSON(b.Items))
}

// move saves an item unless it no longer has the outcome from, and tells the batch's watchers.
func (s *Service) move(ctx context.Context, batchID string, from Outcome, to Item) error {
	defer s.Agents.Notify(ctx, batchID)
	return s.DB.Exec(ctx, `UPDATE batch_items SET outcome = ?, reason = ?, revision_id = ? WHERE batch_id = ? AND agent_id = ? AND outcome = ?`,
		to.Outcome, to.Reason, to.RevisionID, batchID, to.AgentID, from)
}

func (s *Service) isWaiting(ctx context.Context, batchID string, item Item) (bool, error) {
	return db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT outcome = ? FROM batch_items WHERE batch_id = ? AND agent_id = ?`, Waiting, batchID, item.AgentID)
}

func (s *Service) haltWaiting(ctx context.Context, batchID, reason string) error {
	defer s.Agents.Notify(ctx, batchID)
	return s.DB.Exec(ctx, `UPDATE batch_items SET outcome = ?, reason = ? WHERE batch_id = ? AND outcome = ?`, Halted, reason, batchID, Waiting)
}

func scan(row db.Row) (b Batch, err error) {
	err = row.Scan(&b.number, &b.ID, &b.NamespaceID, &b.Action, &b.OwnerID, &b.OwnerName, &b.RequestedBy, &b.RequesterName, &b.CreatedAt, db.JSON(&b.Items))
	b.Status = b.Items.status()
	return b, err
}
