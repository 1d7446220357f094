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

// Person is someone who can sign in, or has been invited to.
type Person struct {
	ID          string     `json:"id"`
	Email       string     `json:"email"`
	Status      Status     `json:"status"`
	HasPassword bool       `json:"hasPassword"`
	CreatedAt   time.Time  `json:"createdAt"`
	SignedInAt  *time.Time `json:"signedInAt,omitempty"`
}

// Actor is the person at work.
func (p Person) Actor() access.Actor { return access.Actor{ID: p.ID, Name: p.Email} }

// Status is whether a person can get in.
type Status string

// The statuses of a person.
const (
	Invited  Status = "invited"
	Active   Status = "active"
	Disabled Status = "disabled"
)

// Invitation is a new person, with a first Role if RoleID is set.
type Invitation struct {
	Email       string      `json:"email" label:"Email" validate:"required,email,max=254"`
	RoleID      access.Role `json:"roleId,omitempty"`
	NamespaceID string      `json:"namespaceId,omitempty" doc:"Where the Role is given. Without it, on the Installation."`
}

const selectPeople = `
	SELECT id, name, CASE WHEN disabled THEN 'disabled' WHEN signed_in_at IS NULL THEN 'invited' ELSE 'active' END,
	       password_hash <> '', created_at, signed_in_at
	FROM people JOIN principals USING (id)`

// People lists everyone, by email, to an administrator. A search matches part of an email.
func (s *Service) People(ctx context.Context, actor access.Actor, search string, r db.Range) (db.Page[Person], error) {
	if err := s.Access.Require(ctx, actor, access.Administer, access.Installation()); err != nil {
		return db.Page[Person]{}, err
	}
	return db.Paged(ctx, s.DB, r, scanPerson, func(p Person) string { return naming.Key(p.Email) },
		selectPeople+` WHERE email_key > :after AND instr(email_key, :search) ORDER BY email_key LIMIT :limit`,
		sql.Named("search", naming.Key(strings.TrimSpace(search))))
}

// Person describes someone to an administrator.
func (s *Service) Person(ctx context.Context, actor access.Actor, id string) (Person, error) {
	if err := s.Access.Require(ctx, actor, access.Administer, access.Installation()); err != nil {
		return Person{}, err
	}
	return s.find(ctx, id)
}

// Self describes actor, who must be a person.
func (s *Service) Self(ctx context.Context, actor access.Actor) (Person, error) {
	notAPerson := fault.New(fault.Forbidden, "Only a person has an account. This key belongs to a service principal")
	return db.Get(ctx, s.DB, notAPerson, scanPerson, selectPeople+` WHERE id = ?`, actor.ID)
}

// Invite adds a person. They get in through [Service.NewLink], or through an
// OpenID provider that has verified their email.
func (s *Service) Invite(ctx context.Context, actor access.Actor, in Invitation) (invited Person, err error) {
	err = s.Access.Change(ctx, actor, access.Administer, access.Installation(), func(ctx context.Context) error {
		audit.Describe(ctx, "invite", "")
		in.Email = strings.TrimSpace(in.Email)
		if err := validate.Struct(in); err != nil {
			return err
		}
		person, err := s.insertPerson(ctx, in.Email)
		if err != nil {
			return err
		}
		audit.Concerning(ctx, "person", person.ID, person.Name)
		if in.RoleID != "" {
			if _, err := s.IAM.Grant(ctx, actor, access.Home(in.NamespaceID), person.ID, in.RoleID); err != nil {
				return err
			}
		}
		invited, err = s.find(ctx, person.ID)
		return err
	})
	return invited, err
}

// SetDisabled shuts a person out, or lets them back in with the Roles that they
// had. Disabling ends their sessions, their API keys, the links that were made for
// them or by them, and whatever they have open. Their Agents keep running.
func (s *Service) SetDisabled(ctx context.Context, actor access.Actor, id string, disabled bool) (changed Person, err error) {
	action, statements := "enable", []string{`UPDATE principals SET disabled = 0 WHERE id = ?`}
	if disabled {
		action, statements = "disable", []string{
			`UPDATE principals SET disabled = 1 WHERE id = ?`,
			`DELETE FROM sessions WHERE person_id = ?`,
			`DELETE FROM api_keys WHERE principal_id = ?`,
			`DELETE FROM sign_in_links WHERE ? IN (person_id, issuer_id)`,
		}
	}
	err = s.changePerson(ctx, actor, id, action, func(ctx context.Context, _ Person) error {
		if err := s.withdraw(ctx, id, statements...); err != nil {
			return err
		}
		changed, err = s.find(ctx, id)
		return err
	})
	return changed, err
}

// Uninvite removes someone who has never signed in. Anyone else can only be
// disabled, so that what they made still names them.
func (s *Service) Uninvite(ctx context.Context, actor access.Actor, id string) error {
	return s.changePerson(ctx, actor, id, "delete", func(ctx context.Context, p Person) error {
		if p.SignedInAt != nil {
			return fault.New(fault.ResourceConflict, "%s has signed in, so they cannot be removed. Disable them instead", p.Email)
		}
		return s.Access.Withdraw(ctx, func(ctx context.Context) error { return s.Access.RemovePrincipal(ctx, id) })
	})
}

func (s *Service) changePerson(ctx context.Context, actor access.Actor, id, action string, write func(context.Context, Person) error) error {
	return s.Access.Change(ctx, actor, access.Administer, access.Installation(), func(ctx context.Context) error {
		p, err := s.find(ctx, id)
		if err != nil {
			return err
		}
		audit.Describe(ctx, action, "")
		audit.Concerning(ctx, "person", p.ID, p.Email)
		if err := s.Access.RequireOutranks(ctx, actor, id); err != nil {
			return err
		}
		return write(ctx, p)
	})
}

func (s *Service) insertPerson(ctx context.Context, email string) (access.Actor, error) {
	person, err := s.Access.AddPrincipal(ctx, access.Person, "", email)
	if err != nil {
		return person, err
	}
	err = s.DB.Exec(ctx, `INSERT INTO people (id, email_key, created_at) VALUES (?, ?, ?)`, person.ID, naming.Key(email), time.Now())
	return person, db.IfDuplicate(err, fault.At(fault.ResourceConflict, "/email", "%s already has an account or an invitation. Find them under People", email))
}

func (s *Service) find(ctx context.Context, id string) (Person, error) {
	return db.Get(ctx, s.DB, fault.New(fault.NotFound, "There is no such person"), scanPerson, selectPeople+` WHERE id = ?`, id)
}

func scanPerson(row db.Row) (p Person, err error) {
	err = row.Scan(&p.ID, &p.Email, &p.Status, &p.HasPassword, &p.CreatedAt, &p.SignedInAt)
	return p, err
}
