package trail

import (
	"context"
	"slices"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/workspace/editor"
)

const (
	recentPeriod = 30 * 24 * time.Hour
	recentLimit  = 8
)

// Change is the little of an event that any reader of an Agent may know.
type Change struct {
	At        time.Time
	ActorName string
	Action    string
	// Subject is the version of a deploy, or the file of a save.
	Subject string

	requestID string
}

// Recent returns who lately created, edited, deployed, stopped, restored or transferred
// an Agent, newest first. Refusals, chats and grants stay with the administrators.
func (s *Service) Recent(ctx context.Context, actor access.Actor, a agent.Agent) ([]Change, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Agent(a.NamespaceID, a.ID)); err != nil {
		return nil, err
	}
	since := time.Now().Add(-recentPeriod)
	if a.CreatedAt.After(since) {
		since = a.CreatedAt
	}
	changes, err := db.All(ctx, s.DB, func(row db.Row) (c Change, err error) {
		err = row.Scan(&c.At, &c.ActorName, &c.Action, &c.Subject, &c.requestID)
		return c, err
	}, `
		SELECT at, actor_name, action, iif(action IN ('deploy', ?5), detail, ''), request_id
		FROM audit_events INDEXED BY audit_events_by_target
		WHERE target_id IN (?2, ?3) AND action IN ('create', 'update', 'deploy', 'stop', 'restore', 'transfer', ?5) AND at >= ?4
		  AND namespace_id = ?1 AND outcome = 'succeeded' AND (target_id = ?2 OR action = 'update')
		ORDER BY id DESC LIMIT ?6`,
		a.NamespaceID, a.ID, a.ConfigurationID, since, editor.SaveAction, recentLimit)
	// One edit in the form writes both the Agent and its Configuration.
	return slices.CompactFunc(changes, func(a, b Change) bool {
		return a.Action == b.Action && a.requestID == b.requestID && a.requestID != ""
	}), err
}
