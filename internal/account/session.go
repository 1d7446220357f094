package account

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 7 * 24 * time.Hour

// SessionActor returns the person whose session token this is.
func (s *Service) SessionActor(ctx context.Context, token string) (access.Actor, error) {
	type session struct {
		person    access.Actor
		expiresAt time.Time
	}
	found, err := db.Get(ctx, s.DB.Reusing(), nil, func(row db.Row) (found session, err error) {
		err = row.Scan(&found.person.ID, &found.person.Name, &found.expiresAt)
		return found, err
	}, `SELECT id, name, expires_at FROM sessions JOIN principals ON id = person_id WHERE token_hash = CAST(? AS BLOB)`, string(hashToken(token)))
	if err == nil && !time.Now().Before(found.expiresAt) {
		return access.Actor{}, access.ErrAnonymous
	}
	return found.person, err
}

// SignOut ends the session, for every copy of its cookie.
func (s *Service) SignOut(ctx context.Context, person access.Actor, token string) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.withdraw(ctx, hashToken(token), `DELETE FROM sessions WHERE token_hash = ?`); err != nil {
			return err
		}
		return s.record(ctx, person, "sign-out", "person", person, audit.Succeeded)
	})
}

func (s *Service) startSession(ctx context.Context, person access.Actor) (string, error) {
	token := newToken("")
	return token, s.DB.Write(ctx, func(ctx context.Context) error {
		err := s.DB.Exec(ctx, `INSERT INTO sessions (token_hash, person_id, expires_at) VALUES (?, ?, ?)`,
			hashToken(token), person.ID, time.Now().Add(SessionLifetime))
		if err != nil {
			return err
		}
		if err := s.DB.Exec(ctx, `UPDATE people SET signed_in_at = ? WHERE id = ?`, time.Now(), person.ID); err != nil {
			return err
		}
		return s.record(ctx, person, "sign-in", "person", person, audit.Succeeded)
	})
}
