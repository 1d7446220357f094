package account

import (
	"context"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/validate"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 7 * 24 * time.Hour

// Credentials are what a person signs in with.
type Credentials struct {
	Email    string `json:"email" form:"email" label:"Email" validate:"required,max=254"`
	Password string `json:"password" form:"password" label:"Password" validate:"required,max=1024"`
}

var errWrongCredentials = fault.New(fault.Unauthenticated, "The email or password is not right. Check both and try again")

// SignIn starts a session and returns its token. address is where the attempt
// came from. A wrong password and an unknown email get the same answer.
func (s *Service) SignIn(ctx context.Context, given Credentials, address string) (token string, err error) {
	given.Email = strings.TrimSpace(given.Email)
	if err := validate.Struct(given); err != nil {
		return "", err
	}
	emailKey := naming.Key(given.Email)
	refund, allowed := s.failures.attempt(emailKey, address)
	if !allowed {
		return "", fault.New(fault.RateLimited, "Too many failed sign-ins. Wait a minute and try again")
	}

	var hash string
	person, err := db.Get(ctx, s.DB, nil, func(row db.Row) (person access.Actor, err error) {
		err = row.Scan(&person.ID, &person.Name, &hash)
		return person, err
	}, `SELECT id, name, password_hash FROM people JOIN principals USING (id) WHERE email_key = ?`, emailKey)
	if err != nil {
		return "", err
	}
	if !passwordMatches(hash, given.Password) {
		// What was typed is left out: people type passwords into the email field.
		if err := s.record(ctx, access.Actor{Name: address}, "sign-in", "person", person, audit.Refused); err != nil {
			return "", err
		}
		return "", errWrongCredentials
	}
	refund()
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		// The password may have been replaced while it was checked.
		_, err := db.Get(ctx, s.DB, errWrongCredentials, db.Column[bool], `SELECT 1 FROM people WHERE id = ? AND password_hash = ?`, person.ID, hash)
		if err == nil {
			token, err = s.startSession(ctx, person)
		}
		return err
	})
	return token, err
}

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
		if err := s.DB.Exec(ctx, `DELETE FROM sessions WHERE token_hash = ?`, hashToken(token)); err != nil {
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
		return s.record(ctx, person, "sign-in", "person", person, audit.Succeeded)
	})
}
