package account

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/validate"
)

// LinkLifetime is how long a sign-in link can wait to be used.
const LinkLifetime = 24 * time.Hour

// NewCredentials are what a person chooses at a sign-in link.
type NewCredentials struct {
	Email    string `json:"email" form:"email" label:"Email" validate:"required,email,max=254"`
	Password string `json:"password" form:"password" label:"Password" validate:"required,min=12,max=1024"`
}

// Claimed reports whether the Installation has its first administrator.
func (s *Service) Claimed(ctx context.Context) (bool, error) {
	return db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT EXISTS (SELECT 1 FROM people)`)
}

// IssueLink returns the token of a one-time link, for someone with access to
// the data directory. On an unclaimed Installation the link makes the first
// administrator. Otherwise it sets a new password for the administrator with
// the given email, or for the earliest one if email is empty.
func (s *Service) IssueLink(ctx context.Context, email string) (string, error) {
	token := newToken("")
	return token, s.DB.Write(ctx, func(ctx context.Context) error {
		admin, err := db.Get(ctx, s.DB, nil, scanActor, `
			SELECT people.id, name FROM people JOIN principals USING (id)
			JOIN access_bindings ON subject_id = people.id AND role_id = ?1 AND scope_id = 'installation'
			WHERE ?2 IN ('', email_key) ORDER BY created_at LIMIT 1`,
			access.InstallationAdmin, naming.Key(strings.TrimSpace(email)))
		if err != nil {
			return err
		}
		if claimed, err := s.Claimed(ctx); err != nil {
			return err
		} else if claimed && admin.ID == "" {
			return fault.At(fault.NotFound, "/email", "No administrator has that email. Leave it out to get a link for the first one")
		}
		err = s.DB.Exec(ctx, `INSERT INTO sign_in_links (token_hash, person_id, expires_at) VALUES (?, ?, ?)`,
			hashToken(token), sql.NullString{String: admin.ID, Valid: admin.ID != ""}, time.Now().Add(LinkLifetime))
		if err != nil {
			return err
		}
		return s.record(ctx, host, "create", "sign_in_link", admin, audit.Succeeded)
	})
}

// LinkHolder returns the person whom a link is for, without using it up. The
// actor is zero if the link makes the first administrator.
func (s *Service) LinkHolder(ctx context.Context, token string) (access.Actor, error) {
	spent := fault.New(fault.NotFound, "This link was already used or has expired. Run “berth admin link” on the server for a new one")
	return db.Get(ctx, s.DB, spent, scanActor, `
		SELECT coalesce(id, ''), coalesce(name, '') FROM sign_in_links LEFT JOIN principals ON id = person_id
		WHERE token_hash = ? AND expires_at > ?`, hashToken(token), time.Now())
}

// RedeemLink sets the holder's password, ends their other sessions and links,
// and returns the token of a new session. An existing person keeps their email.
func (s *Service) RedeemLink(ctx context.Context, token string, chosen NewCredentials) (session string, err error) {
	person, err := s.LinkHolder(ctx, token)
	if err != nil {
		return "", err
	}
	chosen.Email = strings.TrimSpace(chosen.Email)
	if person.ID != "" {
		chosen.Email = person.Name
	}
	if err := validate.Struct(chosen); err != nil {
		return "", err
	}
	hash := hashPassword(chosen.Password)

	err = s.DB.Write(ctx, func(ctx context.Context) error {
		// Someone else may have used the link while the password was hashed.
		if _, err := s.LinkHolder(ctx, token); err != nil {
			return err
		}
		if err := s.DB.Exec(ctx, `DELETE FROM sign_in_links WHERE person_id IS NULL OR person_id = ?`, person.ID); err != nil {
			return err
		}
		if person.ID == "" {
			person, err = s.addFirstAdministrator(ctx, chosen.Email, hash)
		} else {
			err = s.replacePassword(ctx, person, hash)
		}
		if err != nil {
			return err
		}
		session, err = s.startSession(ctx, person)
		return err
	})
	return session, err
}

func (s *Service) addFirstAdministrator(ctx context.Context, email, hash string) (access.Actor, error) {
	person, err := s.Access.AddPrincipal(ctx, "usr", email)
	if err != nil {
		return person, err
	}
	err = s.DB.Exec(ctx, `INSERT INTO people (id, email_key, password_hash, created_at) VALUES (?, ?, ?, ?)`, person.ID, naming.Key(email), hash, time.Now())
	if err != nil {
		return person, err
	}
	if err := s.Access.Bind(ctx, person.ID, access.InstallationAdmin, access.Installation()); err != nil {
		return person, err
	}
	return person, s.record(ctx, person, "create", "person", person, audit.Succeeded)
}

func (s *Service) replacePassword(ctx context.Context, person access.Actor, hash string) error {
	if err := s.DB.Exec(ctx, `UPDATE people SET password_hash = ? WHERE id = ?`, hash, person.ID); err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `DELETE FROM sessions WHERE person_id = ?`, person.ID); err != nil {
		return err
	}
	return s.record(ctx, person, "update", "person", person, audit.Succeeded)
}
