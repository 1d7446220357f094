package account

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/validate"
)

// Credentials are what a person signs in with.
type Credentials struct {
	Email    string `json:"email" form:"email" label:"Email" validate:"required,max=254"`
	Password string `json:"password" form:"password" label:"Password" validate:"required,max=1024"`
}

var errWrongCredentials error = fault.New(fault.Unauthenticated, "The email or password is not right. Check both and try again")

// SignIn starts a session and returns its token. address is where the attempt
// came from. A wrong password and an unknown email get the same answer.
func (s *Service) SignIn(ctx context.Context, given Credentials, address string) (token string, err error) {
	given.Email = strings.TrimSpace(given.Email)
	if err := validate.Struct(given); err != nil {
		return "", err
	}
	err = s.withPassword(ctx, given, address, "sign-in", func(ctx context.Context, person access.Actor) error {
		token, err = s.startSession(ctx, person)
		return err
	})
	return token, err
}

// PasswordChange is a signed-in person's new password.
type PasswordChange struct {
	Current string `json:"current" form:"current" label:"Current password" validate:"required,max=1024"`
	New     string `json:"new" form:"new" label:"New password" validate:"required,min=12,max=1024"`
}

// ChangePassword ends all of actor's sessions, and returns the token of a new one.
func (s *Service) ChangePassword(ctx context.Context, actor access.Actor, change PasswordChange, address string) (token string, err error) {
	if _, err := s.Self(ctx, actor); err != nil {
		return "", err
	}
	if err := validate.Struct(change); err != nil {
		return "", err
	}
	hash := hashPassword(change.New)
	err = s.withPassword(ctx, Credentials{actor.Name, change.Current}, address, "change-password", func(ctx context.Context, _ access.Actor) error {
		if err := s.replacePassword(ctx, actor, hash); err != nil {
			return err
		}
		token, err = s.startSession(ctx, actor)
		return err
	})
	if errors.Is(err, errWrongCredentials) {
		err = fault.Invalid("/current", "Current password is not right. Enter the one that you sign in with")
	}
	return token, err
}

// withPassword runs write, in a transaction, for the person whose credentials
// these are. Every guess at a password comes through here, and is throttled.
func (s *Service) withPassword(ctx context.Context, given Credentials, address, action string, write func(context.Context, access.Actor) error) error {
	emailKey := naming.Key(given.Email)
	refund, allowed := s.failures.attempt(emailKey, address)
	if !allowed {
		return fault.New(fault.RateLimited, "Too many wrong passwords. Wait a minute and try again")
	}
	person, hash, err := s.passwordOf(ctx, emailKey)
	if err != nil {
		return err
	}
	if !passwordMatches(hash, given.Password) {
		// What was typed is left out: people type passwords into the email field.
		return cmp.Or(s.record(ctx, access.Actor{Name: address}, action, "person", person, audit.Refused), errWrongCredentials)
	}
	refund()
	return s.DB.Write(ctx, func(ctx context.Context) error {
		// The password may have been replaced, or the person disabled, while it was checked.
		if _, now, err := s.passwordOf(ctx, emailKey); err != nil || now != hash {
			return cmp.Or(err, errWrongCredentials)
		}
		return write(ctx, person)
	})
}

// passwordOf returns no hash for someone who cannot sign in with a password.
func (s *Service) passwordOf(ctx context.Context, emailKey string) (person access.Actor, hash string, err error) {
	person, err = db.Get(ctx, s.DB, nil, func(row db.Row) (person access.Actor, err error) {
		err = row.Scan(&person.ID, &person.Name, &hash)
		return person, err
	}, `SELECT id, name, iif(disabled, '', password_hash) FROM people JOIN principals USING (id) WHERE email_key = ?`, emailKey)
	return person, hash, err
}

// replacePassword also ends the sessions and links that came before it.
func (s *Service) replacePassword(ctx context.Context, person access.Actor, hash string) error {
	err := s.withdraw(ctx, person.ID, `DELETE FROM sessions WHERE person_id = ?`, `DELETE FROM sign_in_links WHERE person_id = ?`)
	if err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `UPDATE people SET password_hash = ? WHERE id = ?`, hash, person.ID); err != nil {
		return err
	}
	return s.record(ctx, person, "change-password", "person", person, audit.Succeeded)
}
