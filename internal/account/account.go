// Package account turns credentials into actors: passwords, sessions, one-time
// sign-in links and API keys.
//
// Every token is random and stored only as a hash, so the database alone signs
// nobody in.
package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
)

// host is whoever runs a command with access to the data directory. It names
// the actor in audit records and holds no Role.
var host = access.Actor{ID: "sys_host", Name: "Command on the server"}

// Service holds the operations on accounts.
type Service struct {
	DB     *db.DB
	Access *access.Control

	failures throttle
}

// Expire removes the sessions and links that can no longer be used.
func (s *Service) Expire(ctx context.Context) error {
	now := time.Now()
	return errors.Join(
		s.DB.Exec(ctx, `DELETE FROM sessions WHERE expires_at < ?`, now),
		s.DB.Exec(ctx, `DELETE FROM sign_in_links WHERE expires_at < ?`, now),
	)
}

func (s *Service) record(ctx context.Context, actor access.Actor, action, targetKind string, target access.Actor, outcome audit.Outcome) error {
	return audit.Record(ctx, s.DB, audit.Event{
		ActorID: actor.ID, ActorName: actor.Name, Action: action, Outcome: outcome,
		TargetKind: targetKind, TargetID: target.ID, TargetName: target.Name,
	})
}

func newToken(prefix string) string { return prefix + rand.Text() + rand.Text() }

func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func scanActor(row db.Row) (actor access.Actor, err error) {
	err = row.Scan(&actor.ID, &actor.Name)
	return actor, err
}
