package iam

import (
	"context"
	"strings"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/fault"
)

// Transfer makes the subject with the given ID, email or name the only Owner of
// scope. The former Owners keep whatever other Roles they have.
func (s *Service) Transfer(ctx context.Context, actor access.Actor, scope access.Resource, who string) error {
	return s.Access.Change(ctx, actor, access.Administer, scope, func(ctx context.Context) error {
		audit.Describe(ctx, "transfer", "")
		if err := s.requireExists(ctx, scope); err != nil {
			return err
		}
		owner, err := s.NewOwner(ctx, scope, who)
		if err != nil {
			return err
		}
		role, err := s.roleFor(ctx, scope, access.Owner)
		if err != nil {
			return err
		}
		if err := s.Access.RequireHeld(ctx, actor, scope, role.Permissions); err != nil {
			return err
		}
		audit.Describe(ctx, "transfer", "To "+owner.Name)
		if err := s.Access.Bind(ctx, owner.ID, access.Owner, scope); err != nil {
			return err
		}
		return s.withdraw(ctx, `DELETE FROM access_bindings WHERE scope_id = ? AND role_id = ? AND subject_id <> ?`, scope.ID, access.Owner, owner.ID)
	})
}

// NewOwner finds whom a transfer is to. It is part of an operation that has
// authorized administering scope.
func (s *Service) NewOwner(ctx context.Context, scope access.Resource, who string) (access.Principal, error) {
	owner, err := s.findSubject(ctx, scope, strings.TrimSpace(who))
	switch {
	case err != nil:
		return owner, err
	case owner.Kind == access.OfAgent:
		return owner, fault.Invalid(subjectPath, "An Agent cannot be an Owner. Enter a person, a group or a service principal")
	case owner.Disabled:
		return owner, fault.Invalid(subjectPath, "That account is disabled. Choose another Owner")
	}
	return owner, nil
}
