package account

import (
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

// Identity is what an OpenID provider has vouched for.
type Identity struct {
	Issuer, Subject string
	Email           string
	EmailVerified   bool
	Groups          []string
}

var (
	errNotInvited = fault.New(fault.Forbidden, "You have no account here, and none of your groups has a Role. Ask an Installation admin to invite you")
	errUnverified = fault.New(fault.Forbidden, "Your provider did not confirm an email for you, so Berth cannot tell whose account is yours. Verify it there and try again")
	errOtherUser  = fault.New(fault.Forbidden, "The account with your email belongs to another user of your provider. Ask an Installation admin")
	errDisabled   = fault.New(fault.Forbidden, "Your account has been disabled. An Installation admin can enable it")
)

// SignInAs starts a session for the person with that identity, and replaces their
// groups. A first sign-in takes over the account or invitation with the same
// verified email, or else makes an account if one of the groups has a Role.
func (s *Service) SignInAs(ctx context.Context, who Identity) (token string, err error) {
	who.Email = strings.TrimSpace(who.Email)
	var person Person
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if person, err = s.personFor(ctx, who); err != nil {
			return err
		}
		if person.Status == Disabled {
			return errDisabled
		}
		if err := s.IAM.SetGroups(ctx, person.ID, who.Groups); err != nil {
			return err
		}
		token, err = s.startSession(ctx, person.Actor())
		return err
	})
	if fault.Is(err, fault.Forbidden) {
		stranger := access.Actor{Name: naming.Shorten(who.Email, naming.MaxLength)}
		err = errors.Join(err, s.record(ctx, stranger, "sign-in", "person", person.Actor(), audit.Refused))
	}
	return token, err
}

func (s *Service) personFor(ctx context.Context, who Identity) (Person, error) {
	person, err := db.Get(ctx, s.DB, nil, scanPerson,
		selectPeople+` WHERE id = (SELECT person_id FROM identities WHERE issuer = ? AND subject = ?)`, who.Issuer, who.Subject)
	if err != nil || person.ID != "" {
		return person, err
	}
	// People share Secrets by email, so nobody may have one that is not theirs.
	if !who.EmailVerified || validate.Struct(Invitation{Email: who.Email}) != nil {
		return person, errUnverified
	}
	if person, err = db.Get(ctx, s.DB, nil, scanPerson, selectPeople+` WHERE email_key = ?`, naming.Key(who.Email)); err == nil && person.ID == "" {
		person, err = s.admit(ctx, who)
	}
	if err != nil {
		return person, err
	}
	// Whoever still holds the invitation must not be able to set a password later.
	if err := s.DB.Exec(ctx, `DELETE FROM sign_in_links WHERE person_id = ?`, person.ID); err != nil {
		return person, err
	}
	err = s.DB.Exec(ctx, `INSERT INTO identities (issuer, subject, person_id) VALUES (?, ?, ?)`, who.Issuer, who.Subject, person.ID)
	return person, db.IfDuplicate(err, errOtherUser)
}

func (s *Service) admit(ctx context.Context, who Identity) (Person, error) {
	switch welcome, err := s.IAM.AnyHasRole(ctx, who.Groups); {
	case err != nil:
		return Person{}, err
	case !welcome:
		return Person{}, errNotInvited
	}
	person, err := s.insertPerson(ctx, who.Email)
	if err != nil {
		return Person{}, err
	}
	if err := s.record(ctx, person, "create", "person", person, audit.Succeeded); err != nil {
		return Person{}, err
	}
	return s.find(ctx, person.ID)
}
