package deletion

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/fault"
)

// Trashed is a deleted Agent that has not been purged.
type Trashed struct {
	AgentID     string     `json:"id"`
	NamespaceID string     `json:"namespaceId"`
	Name        string     `json:"name"`
	State       TrashState `json:"state"`
	DeletedBy   string     `json:"deletedByName"`
	DeletedAt   time.Time  `json:"deletedAt"`
	PurgeAt     time.Time  `json:"purgeAt"`
	// Failure says why its purge could not finish and how to mend that, and Remaining what is still there.
	Failure   string   `json:"failure,omitempty"`
	Remaining []string `json:"remaining,omitempty"`
	// OwnedByCaller means that whoever asks was one of its Owners.
	OwnedByCaller bool `json:"ownedByCaller"`

	position int
	uses     []access.Use
}

// TrashState is what is happening to an Agent in the trash.
type TrashState string

// The states of an Agent in the trash. Once a purge has begun it cannot be restored.
const (
	Kept         TrashState = "kept"
	Restoring    TrashState = "restoring"
	Purging      TrashState = "purging"
	PurgeBlocked TrashState = "blocked"
)

var errNotInTrash = fault.New(fault.NotFound, "There is no such Agent in the trash. It may have been restored or purged")

const (
	wasOwner = `EXISTS (
		SELECT 1 FROM trash_owners JOIN memberships USING (subject_id) JOIN principals ON principals.id = member_id
		WHERE agent_id = trash.agent_id AND member_id = :actor AND NOT disabled)`
	selectTrash = `
		SELECT trash.id, agent_id, trash.namespace_id, name, trash.state, coalesce((SELECT name FROM principals WHERE id = requested_by), ''),
		       deleted_at, purge_at, trash.failure, trash.remaining, uses, ` + wasOwner + `
		FROM trash JOIN deletions USING (agent_id) WHERE trash.namespace_id = :namespace`
)

// Trash lists, newest first, the deleted Agents that actor owned, or all of them
// if actor may read every Agent of the Namespace.
func (s *Service) Trash(ctx context.Context, actor access.Actor, namespaceID string, r db.Range) (page db.Page[Trashed], err error) {
	defer worded(&err)
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return page, err
	}
	readsAll, err := s.Access.Allows(ctx, actor, access.Read, access.Agent(namespaceID, ""))
	if err != nil {
		return page, err
	}
	return db.Paged(ctx, s.DB, r, scanTrashed, func(t Trashed) string { return strconv.Itoa(t.position) }, selectTrash+`
		AND (:all OR `+wasOwner+`) AND (:after = '' OR trash.id < CAST(:after AS INTEGER)) ORDER BY trash.id DESC LIMIT :limit`,
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("all", readsAll))
}

// InTrashFor reports whether [Service.Trash] would list an Agent to actor. It records no refusal.
func (s *Service) InTrashFor(ctx context.Context, actor access.Actor, namespaceID, agentID string) (bool, error) {
	readsAll, err := s.Access.Allows(ctx, actor, access.Read, access.Agent(namespaceID, ""))
	if err != nil {
		return false, err
	}
	return db.Get(ctx, s.DB, nil, db.Column[bool], `
		SELECT :all OR `+wasOwner+` AND `+access.Enterable(":namespace")+` FROM trash WHERE namespace_id = :namespace AND agent_id = :agent`,
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("agent", agentID), sql.Named("all", readsAll))
}

// trashedFor returns an Agent in the trash to an actor who owned it and is still
// in its Namespace, or who may do action to every Agent there.
func (s *Service) trashedFor(ctx context.Context, actor access.Actor, action access.Action, namespaceID, agentID string) (Trashed, error) {
	t, err := db.Get(ctx, s.DB, nil, scanTrashed, selectTrash+` AND agent_id = :agent`,
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("agent", agentID))
	switch {
	case err != nil:
	case t.OwnedByCaller:
		err = s.Access.Enter(ctx, actor, namespaceID)
	default:
		err = s.Access.Require(ctx, actor, action, access.Agent(namespaceID, agentID))
	}
	if err != nil {
		return Trashed{}, err
	}
	if t.AgentID == "" {
		return t, errNotInTrash
	}
	return t, nil
}

// keep puts in the trash all that a restore needs from the database.
func (s *Service) keep(ctx context.Context, a agent.Agent) error {
	uses, err := s.usesOf(ctx, a)
	if err != nil {
		return err
	}
	now := time.Now()
	err = s.DB.Exec(ctx, `INSERT INTO trash (agent_id, namespace_id, state, deleted_at, uses) VALUES (?, ?, ?, ?, ?)`, a.ID, a.NamespaceID, Kept, now, db.JSON(uses))
	if err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `UPDATE deletions SET purge_at = ? WHERE agent_id = ?`, now.Add(s.Retention), a.ID); err != nil {
		return err
	}
	err = s.DB.Exec(ctx, `INSERT INTO trash_owners SELECT scope_id, subject_id FROM access_bindings WHERE scope_id = ? AND role_id = ?`, a.ID, access.Owner)
	if err != nil {
		return err
	}
	return s.eachKeptTable(ctx, a.ID, table.archive)
}

func (s *Service) eachKeptTable(ctx context.Context, agentID string, do func(table, context.Context, *db.DB, string) error) error {
	tables, err := keptTables(ctx, s.DB)
	for i := 0; i < len(tables) && err == nil; i++ {
		err = do(tables[i], ctx, s.DB, agentID)
	}
	return err
}

// trashStateOf is empty for an Agent that is not in the trash.
func (s *Service) trashStateOf(ctx context.Context, agentID string) (TrashState, error) {
	return db.Get(ctx, s.DB, nil, db.Column[TrashState], `SELECT state FROM trash WHERE agent_id = ?`, agentID)
}

func scanTrashed(row db.Row) (t Trashed, err error) {
	err = row.Scan(&t.position, &t.AgentID, &t.NamespaceID, &t.Name, &t.State, &t.DeletedBy,
		&t.DeletedAt, &t.PurgeAt, &t.Failure, db.JSON(&t.Remaining), db.JSON(&t.uses), &t.OwnedByCaller)
	return t, err
}
