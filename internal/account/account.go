// Package account keeps the people of an Installation, and turns credentials into
// actors: passwords, OpenID identities, sessions, one-time links and API keys.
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
	"berth/internal/iam"
)

// Service holds the operations on accounts.
type Service struct {
	DB     *db.DB
	Access *access.Control
	IAM    *iam.Service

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

// record audits what needs no permission, because people do it to their own account.
func (s *Service) record(ctx context.Context, actor access.Actor, action, targetKind string, target access.Actor, outcome audit.Outcome) error {
	return audit.Record(ctx, s.DB, audit.Event{
		ActorID: actor.ID, ActorName: actor.Name, Action: action, Outcome: outcome,
		TargetKind: targetKind, TargetID: target.ID, TargetName: target.Name,
	})
}

// withdraw runs statements that take access away, each with the one argument.
func (s *Service) withdraw(ctx context.Context, argument any, statements ...string) error {
	return s.Access.Withdraw(ctx, func(ctx context.Context) error {
		for _, statement := range statements {
			if err := s.DB.Exec(ctx, statement, argument); err != nil {
				return err
			}
		}
		return nil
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
