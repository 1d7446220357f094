package account

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/validate"
)

// How long a one-time link can wait to be used.
const (
	LinkLifetime       = 24 * time.Hour
	InvitationLifetime = 7 * 24 * time.Hour
)

// Link lets its holder choose a person's password, once.
type Link struct {
	Token     string
	ExpiresAt time.Time
}

// NewCredentials are what a person chooses at a sign-in link.
type NewCredentials struct {
	Email    string `json:"email" form:"email" label:"Email" validate:"required,email,max=254"`
	Password string `json:"password" form:"password" label:"Password" validate:"required,min=12,max=1024"`
}

// Claimed reports whether the Installation has any people.
func (s *Service) Claimed(ctx context.Context) (bool, error) {
	return db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT EXISTS (SELECT 1 FROM people)`)
}

// IssueLink returns the token of a one-time link, for someone with access to
// the data directory. It sets a new password for the administrator with the
// given email, or for the earliest one if email is empty. While no person is an
// administrator, the link makes one.
func (s *Service) IssueLink(ctx context.Context, email string) (token string, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		admins, err := db.All(ctx, s.DB, scanActor, `
			SELECT people.id, name FROM people JOIN principals USING (id)
			JOIN access_bindings ON subject_id = people.id AND role_id = ? AND scope_id = 'installation'
			WHERE NOT disabled ORDER BY created_at`, access.InstallationAdmin)
		if err != nil {
			return err
		}
		var holder access.Actor
		wanted := naming.Key(strings.TrimSpace(email))
		if i := slices.IndexFunc(admins, func(a access.Actor) bool { return wanted == "" || wanted == naming.Key(a.Name) }); i >= 0 {
			holder = admins[i]
		} else if len(admins) > 0 {
			return fault.At(fault.NotFound, "/email", "No administrator has that email. Leave it out to get a link for the first one")
		}
		link, err := s.addLink(ctx, access.Host, holder.ID, LinkLifetime)
		if token = link.Token; err != nil {
			return err
		}
		return s.record(ctx, access.Host, "issue-link", "person", holder, audit.Succeeded)
	})
	return token, err
}

// NewLink gives an administrator a link to pass on: an invitation, or the way
// back in after a lost password. The person's earlier links stop working.
func (s *Service) NewLink(ctx context.Context, actor access.Actor, personID string) (link Link, err error) {
	err = s.changePerson(ctx, actor, personID, "issue-link", func(ctx context.Context, p Person) error {
		lifetime := LinkLifetime
		switch p.Status {
		case Disabled:
			return fault.New(fault.ResourceConflict, "%s is disabled. Enable them first", p.Email)
		case Invited:
			lifetime = InvitationLifetime
		case Active:
		}
		if err := s.DB.Exec(ctx, `DELETE FROM sign_in_links WHERE person_id = ?`, p.ID); err != nil {
			return err
		}
		link, err = s.addLink(ctx, actor, p.ID, lifetime)
		return err
	})
	return link, err
}

var errSpentLink = fault.New(fault.NotFound,
	"This link was already used or has expired. Ask an Installation admin for a new one, or run “berth admin link” on the server")

// LinkHolder returns the person whom a link is for, without using it up. That
// is the zero Person if the link makes the first administrator.
func (s *Service) LinkHolder(ctx context.Context, token string) (Person, error) {
	var issuerID string
	id, err := db.Get(ctx, s.DB, errSpentLink, func(row db.Row) (id string, err error) {
		err = row.Scan(&id, &issuerID)
		return id, err
	}, `SELECT coalesce(person_id, ''), issuer_id FROM sign_in_links WHERE token_hash = ? AND expires_at > ?`, hashToken(token), time.Now())
	if err != nil || id == "" {
		return Person{}, err
	}
	if err := s.requireIssuable(ctx, issuerID, id); err != nil {
		return Person{}, cmp.Or(fault.Ignore(err, fault.Forbidden), error(errSpentLink))
	}
	return s.find(ctx, id)
}

// requireIssuable returns nil if a link could still be made. Its issuer has seen
// it, and may since have lost a Role, or its holder gained one.
func (s *Service) requireIssuable(ctx context.Context, issuerID, personID string) error {
	if issuerID == access.Host.ID {
		return nil
	}
	issuer, err := s.Access.Requester(ctx, issuerID)
	if err != nil {
		return err
	}
	if err := s.Access.Require(ctx, issuer, access.Administer, access.Installation()); err != nil {
		return err
	}
	return s.Access.RequireOutranks(ctx, issuer, personID)
}

// RedeemLink sets the holder's password, ends their other sessions and links,
// and returns the token of a new session. An existing person keeps their email.
func (s *Service) RedeemLink(ctx context.Context, token string, chosen NewCredentials) (session string, err error) {
	holder, err := s.LinkHolder(ctx, token)
	if err != nil {
		return "", err
	}
	chosen.Email = cmp.Or(holder.Email, strings.TrimSpace(chosen.Email))
	if err := validate.Struct(chosen); err != nil {
		return "", err
	}
	hash := hashPassword(chosen.Password)

	err = s.DB.Write(ctx, func(ctx context.Context) error {
		// Someone else may have used the link while the password was hashed.
		if _, err := s.LinkHolder(ctx, token); err != nil {
			return err
		}
		person := holder.Actor()
		if person.ID == "" {
			if person, err = s.addFirstAdministrator(ctx, chosen.Email); err != nil {
				return err
			}
		}
		if err := s.replacePassword(ctx, person, hash); err != nil {
			return err
		}
		session, err = s.startSession(ctx, person)
		return err
	})
	return session, err
}

func (s *Service) addLink(ctx context.Context, issuer access.Actor, personID string, lifetime time.Duration) (Link, error) {
	link := Link{Token: newToken(""), ExpiresAt: time.Now().Add(lifetime)}
	return link, s.DB.Exec(ctx, `INSERT INTO sign_in_links (token_hash, person_id, issuer_id, expires_at) VALUES (?, nullif(?, ''), ?, ?)`,
		hashToken(link.Token), personID, issuer.ID, link.ExpiresAt)
}

func (s *Service) addFirstAdministrator(ctx context.Context, email string) (access.Actor, error) {
	if err := s.DB.Exec(ctx, `DELETE FROM sign_in_links WHERE person_id IS NULL`); err != nil {
		return access.Actor{}, err
	}
	person, err := s.insertPerson(ctx, email)
	if err != nil {
		return person, err
	}
	if err := s.Access.Bind(ctx, person.ID, access.InstallationAdmin, access.Installation()); err != nil {
		return person, err
	}
	return person, s.record(ctx, person, "create", "person", person, audit.Succeeded)
}
