// Package trail reads the audit records back, for administrators.
//
// It is apart from audit because it authorizes, and access itself writes records.
package trail

import (
	"context"
	"strconv"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
)

// Event is one record. Its actor and target are named as they were at the time.
type Event struct {
	ID        int64     `json:"id"`
	At        time.Time `json:"at"`
	ActorID   string    `json:"actorId"`
	ActorName string    `json:"actorName"`
	Action    string    `json:"action"`
	// NamespaceID is empty for what concerns the Installation as a whole.
	NamespaceID string `json:"namespaceId"`
	// NamespaceName is its present name, or the last that it had.
	NamespaceName string        `json:"namespaceName"`
	TargetKind    string        `json:"targetKind"`
	TargetID      string        `json:"targetId"`
	TargetName    string        `json:"targetName"`
	Outcome       audit.Outcome `json:"outcome" enum:"succeeded,refused"`
	Detail        string        `json:"detail"`
	RequestID     string        `json:"requestId"`
}

// Service holds the operations on the trail. Each takes a home, which the actor
// must administer: a Namespace for its own events, or the Installation for all.
type Service struct {
	DB     *db.DB
	Access *access.Control
}

const selectEvents = `
	SELECT id, at, actor_id, actor_name, action, namespace_id,
	       CASE namespace_id WHEN '' THEN '' ELSE coalesce(
	           (SELECT name FROM namespaces WHERE id = event.namespace_id),
	           (SELECT target_name FROM audit_events
	            WHERE namespace_id = event.namespace_id AND target_kind = 'namespace' AND outcome = 'succeeded'
	            ORDER BY at DESC LIMIT 1), '') END,
	       target_kind, target_id, target_name, outcome, detail, request_id
	FROM audit_events AS event`

// List returns the events that pass the filter, newest first.
func (s *Service) List(ctx context.Context, actor access.Actor, home access.Resource, f Filter, r db.Range) (db.Page[Event], error) {
	if err := s.Access.Require(ctx, actor, access.Administer, home); err != nil {
		return db.Page[Event]{}, err
	}
	where := within(home)
	// Of two upper bounds SQLite seeks to the first, and the cursor is the nearer.
	if r.Cursor != "" {
		where.terms = append(where.terms, `(at, id) < (SELECT at, id FROM audit_events WHERE id = :after)`)
	}
	if err := f.narrow(&where); err != nil {
		return db.Page[Event]{}, err
	}
	return db.Paged(ctx, s.DB, r, scan, func(e Event) string { return strconv.FormatInt(e.ID, 10) },
		selectEvents+` WHERE `+where.sql()+` ORDER BY at DESC, id DESC LIMIT :limit`, where.args...)
}

// Choices are the actions and target kinds that occur in a trail, in order.
type Choices struct{ Actions, TargetKinds []string }

// Choices returns what is worth filtering by.
func (s *Service) Choices(ctx context.Context, actor access.Actor, home access.Resource) (c Choices, err error) {
	if err := s.Access.Require(ctx, actor, access.Administer, home); err != nil {
		return c, err
	}
	if c.Actions, err = s.distinct(ctx, home, "action"); err != nil {
		return c, err
	}
	c.TargetKinds, err = s.distinct(ctx, home, "target_kind")
	return c, err
}

// distinct hops along an index from one value to the next, where SELECT DISTINCT
// would read every event.
func (s *Service) distinct(ctx context.Context, home access.Resource, column string) ([]string, error) {
	where := within(home)
	return db.All(ctx, s.DB, db.Column[string], `
		WITH RECURSIVE found (value) AS (
			VALUES ('')
			UNION ALL
			SELECT (SELECT min(`+column+`) FROM audit_events WHERE `+where.sql()+` AND `+column+` > value)
			FROM found WHERE value IS NOT NULL)
		SELECT value FROM found WHERE value <> '' ORDER BY value`, where.args...)
}

func scan(row db.Row) (e Event, err error) {
	err = row.Scan(&e.ID, &e.At, &e.ActorID, &e.ActorName, &e.Action, &e.NamespaceID, &e.NamespaceName,
		&e.TargetKind, &e.TargetID, &e.TargetName, &e.Outcome, &e.Detail, &e.RequestID)
	return e, err
}
