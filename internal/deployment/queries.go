package deployment

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

const selectVersions = `
	SELECT id, agent_id, number, restores, created_by, coalesce((SELECT name FROM principals WHERE id = created_by), ''),
	       created_at, status, snapshot, progress
	FROM revisions`

// Version returns one version of an Agent.
func (s *Service) Version(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) (Version, error) {
	scan, err := s.scannerFor(ctx, actor, namespaceID, agentID)
	if err != nil {
		return Version{}, err
	}
	return db.Get(ctx, s.DB, errNoVersion, scan, selectVersions+` WHERE agent_id = ? AND id = ?`, agentID, id)
}

// Versions returns an Agent's versions, newest first.
func (s *Service) Versions(ctx context.Context, actor access.Actor, namespaceID, agentID string, r db.Range) (db.Page[Version], error) {
	scan, err := s.scannerFor(ctx, actor, namespaceID, agentID)
	if err != nil {
		return db.Page[Version]{}, err
	}
	return db.Paged(ctx, s.DB, r, scan, func(v Version) string { return strconv.Itoa(v.Number) }, selectVersions+`
		WHERE agent_id = :agent AND (:after = '' OR number < CAST(:after AS INTEGER)) ORDER BY number DESC LIMIT :limit`,
		sql.Named("agent", agentID))
}

var errNoVersion = fault.New(fault.NotFound, "This Agent has no such version")

// scannerFor authorizes reading versions, and leaves out the log lines for an
// actor who may not read logs.
func (s *Service) scannerFor(ctx context.Context, actor access.Actor, namespaceID, agentID string) (func(db.Row) (Version, error), error) {
	if _, err := s.Agents.Get(ctx, actor, namespaceID, agentID); err != nil {
		return nil, err
	}
	seesLogs, err := s.Access.Allows(ctx, actor, access.Operate, access.Agent(namespaceID, agentID))
	return func(row db.Row) (Version, error) {
		v, err := scanVersion(row)
		if !seesLogs {
			v.LogTail = nil
		}
		return v, err
	}, err
}

// Find is for jobs, which have authorized the deploy.
func (s *Service) Find(ctx context.Context, agentID, id string) (Version, error) {
	return db.Get(ctx, s.DB, errNoVersion, scanVersion, selectVersions+` WHERE agent_id = ? AND id = ?`, agentID, id)
}

// freeze stores the next version as the Agent's pending one, and holds its
// credentials so that none can be deleted under it.
func (s *Service) freeze(ctx context.Context, actor access.Actor, a agent.Agent, snapshot Snapshot, restores int) (Version, error) {
	id := naming.NewID("rev")
	err := s.DB.Exec(ctx, `
		INSERT INTO revisions (id, agent_id, number, created_by, created_at, status, snapshot, progress, restores, source_id)
		SELECT ?1, ?2, coalesce(max(number), 0) + 1, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, '') FROM revisions WHERE agent_id = ?2`,
		id, a.ID, actor.ID, time.Now(), Queued, db.JSON(snapshot), db.JSON(Progress{Warnings: []fault.Detail{}}),
		restores, snapshot.HarnessAuth.CredentialSourceID())
	if err != nil {
		return Version{}, err
	}
	for _, secretID := range snapshot.SecretIDs() {
		if err := s.DB.Exec(ctx, `INSERT INTO revision_secrets (revision_id, secret_id) VALUES (?, ?)`, id, secretID); err != nil {
			return Version{}, err
		}
	}
	if err := s.DB.Exec(ctx, `UPDATE agents SET desired_state = 'running', pending_revision_id = ?, failure = '' WHERE id = ?`, id, a.ID); err != nil {
		return Version{}, err
	}
	return s.Find(ctx, a.ID, id)
}

func (s *Service) save(ctx context.Context, v Version) error {
	s.Agents.Notify(ctx, v.AgentID)
	return s.DB.Exec(ctx, `UPDATE revisions SET status = ?, progress = ? WHERE id = ?`, v.Status, db.JSON(v.Progress), v.ID)
}

// conclude records how the pending version's deploy ended. One that succeeded
// becomes active, and whichever version is left behind lets go of its credentials.
func (s *Service) conclude(ctx context.Context, a agent.Agent, v Version) error {
	v.Activity = ""
	if err := s.save(ctx, v); err != nil {
		return err
	}
	active, leftBehind := a.ActiveRevisionID, v.ID
	if v.Status == Succeeded {
		active, leftBehind = leftBehind, active
		if err := s.DB.Exec(ctx, `UPDATE agents SET deployed_with = ? WHERE id = ?`, s.runtimeOf(s.layoutOf(v.Snapshot)).Release(), a.ID); err != nil {
			return err
		}
		if err := s.DB.Exec(ctx, `DELETE FROM initial_files WHERE agent_id = ?`, a.ID); err != nil {
			return err
		}
	}
	if err := s.DB.Exec(ctx, `UPDATE agents SET pending_revision_id = NULL, active_revision_id = nullif(?, '') WHERE id = ?`, active, a.ID); err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `DELETE FROM revision_secrets WHERE revision_id = ?`, leftBehind); err != nil {
		return err
	}
	if err := s.Agents.Repositories.Dismiss(ctx, leftBehind); err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `UPDATE revisions SET source_id = NULL WHERE id = ?`, leftBehind); err != nil {
		return err
	}
	return s.Agents.DropUnusedGrants(ctx, a)
}

func scanVersion(row db.Row) (v Version, err error) {
	err = row.Scan(&v.ID, &v.AgentID, &v.Number, &v.Restores, &v.CreatedBy, &v.CreatedByName, &v.CreatedAt, &v.Status, db.JSON(&v.Snapshot), db.JSON(&v.Progress))
	return v, err
}
