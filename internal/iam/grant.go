package iam

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// The inputs of a grant that a refusal can name.
const (
	subjectPath = "/subjectId"
	rolePath    = "/roleId"
)

// BindingInput is a new binding as the API words it.
type BindingInput struct {
	SubjectKind  SubjectKind `json:"subjectKind"`
	SubjectID    string      `json:"subjectId" doc:"An ID, or the email or name that goes with it."`
	RoleID       access.Role `json:"roleId"`
	ResourceKind access.Kind `json:"resourceKind"`
	ResourceID   string      `json:"resourceId,omitempty" doc:"Not needed for the Installation."`
}

// CreateBinding is [Service.Grant] on a resource that lies in home.
func (s *Service) CreateBinding(ctx context.Context, actor access.Actor, home access.Resource, in BindingInput) (created Binding, err error) {
	scope := access.Resource{Kind: in.ResourceKind, NamespaceID: home.NamespaceID, ID: in.ResourceID}
	switch {
	case !slices.Contains(access.Kinds(), in.ResourceKind):
		return created, fault.Invalid("/resourceKind", "Resource kind must be one of %s", oneOf(access.Kinds()))
	case (in.ResourceKind == access.KindInstallation) != (home.Kind == access.KindInstallation):
		return created, fault.Invalid("/resourceKind", "A binding on the Installation is made there, and any other in its resource's Namespace")
	case in.ResourceKind == access.KindInstallation:
		scope = home
	case in.ResourceID == "":
		return created, fault.Invalid("/resourceId", "Enter the ID of the %s", in.ResourceKind.Label())
	case in.ResourceKind == access.KindNamespace && scope != home:
		return created, fault.Invalid("/resourceId", "This is another Namespace's ID. Make the binding in that Namespace")
	}
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if created, err = s.Grant(ctx, actor, scope, in.SubjectID, in.RoleID); err == nil && created.SubjectKind != in.SubjectKind {
			return fault.Invalid("/subjectKind", "Subject kind must be “%s” for this subject", created.SubjectKind)
		}
		return err
	})
	return created, err
}

// Grant gives a Role on scope to the subject with the given ID, email or name.
// Giving it again returns the same binding.
func (s *Service) Grant(ctx context.Context, actor access.Actor, scope access.Resource, who string, roleID access.Role) (granted Binding, err error) {
	err = s.Access.Change(ctx, actor, access.Administer, scope, func(ctx context.Context) error {
		audit.Describe(ctx, "grant", "")
		if err := s.requireExists(ctx, scope); err != nil {
			return err
		}
		subject, role, err := s.grantable(ctx, actor, scope, who, roleID)
		if err != nil {
			return err
		}
		audit.Describe(ctx, "grant", role.Name+" to "+subject.Name)
		if err := s.Access.Bind(ctx, subject.ID, role.ID, scope); err != nil {
			return err
		}
		granted, err = db.Get(ctx, s.DB, nil, scanBinding, selectBindings+` AND subject.id = :subject AND scope_id = :scope AND roles.id = :role`,
			inHome(scope), sql.Named("subject", subject.ID), sql.Named("scope", scope.ID), sql.Named("role", role.ID))
		return err
	})
	return granted, err
}

// ChangeRole gives a binding's subject another Role in its place. The binding
// keeps its ID. Actor must be able both to take the old Role and to give the new.
func (s *Service) ChangeRole(ctx context.Context, actor access.Actor, home access.Resource, id string, roleID access.Role) (changed Binding, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if changed, err = s.Binding(ctx, actor, home, id); err != nil {
			return err
		}
		scope := changed.Scope()
		return s.Access.Change(ctx, actor, access.Administer, scope, func(ctx context.Context) error {
			audit.Describe(ctx, "grant", "")
			if err := s.Access.RequireHeld(ctx, actor, scope, changed.Permissions); err != nil {
				return err
			}
			subject, role, err := s.grantable(ctx, actor, scope, changed.SubjectID, roleID)
			if err != nil {
				return err
			}
			audit.Describe(ctx, "grant", role.Name+" to "+subject.Name+", in place of "+changed.RoleName)
			if err := s.withdraw(ctx, `UPDATE access_bindings SET role_id = ? WHERE id = ?`, role.ID, id); err != nil {
				return db.IfDuplicate(err, fault.At(fault.ResourceConflict, rolePath, "%s holds %s here already. Delete this binding instead", subject.Name, role.Name))
			}
			changed.RoleID, changed.RoleName, changed.Permissions = role.ID, role.Name, inOrder(role.Permissions.On(scope.Kind))
			return nil
		})
	})
	return changed, err
}

// grantable finds a subject and a Role, if actor may give the one to the other on scope.
func (s *Service) grantable(ctx context.Context, actor access.Actor, scope access.Resource, who string, roleID access.Role) (access.Principal, Role, error) {
	subject, subjectErr := s.findSubject(ctx, scope, strings.TrimSpace(who))
	role, roleErr := s.roleFor(ctx, scope, roleID)
	if err := fault.Join(subjectErr, roleErr); err != nil {
		return subject, role, err
	}
	if err := s.Access.RequireHeld(ctx, actor, scope, role.Permissions); err != nil {
		return subject, role, err
	}
	return subject, role, s.requireNeeded(ctx, subject, role, scope)
}

// Revoke removes a binding, and returns what it was.
func (s *Service) Revoke(ctx context.Context, actor access.Actor, home access.Resource, id string) (revoked Binding, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if revoked, err = s.Binding(ctx, actor, home, id); err != nil {
			return err
		}
		return s.Access.Change(ctx, actor, access.Administer, revoked.Scope(), func(ctx context.Context) error {
			audit.Describe(ctx, "revoke", revoked.RoleName+" from "+revoked.SubjectName)
			if err := s.Access.RequireHeld(ctx, actor, revoked.Scope(), revoked.Permissions); err != nil {
				return err
			}
			return s.withdraw(ctx, `DELETE FROM access_bindings WHERE id = ?`, id)
		})
	})
	return revoked, err
}

func (s *Service) requireExists(ctx context.Context, r access.Resource) error {
	name, err := s.Access.NameOf(ctx, r)
	if err == nil && name == "" {
		return access.Missing(r.Kind)
	}
	return err
}

// findSubject looks only among the principals that can hold a Role on scope.
func (s *Service) findSubject(ctx context.Context, scope access.Resource, who string) (access.Principal, error) {
	if who == "" {
		return access.Principal{}, fault.Invalid(subjectPath, "Enter an email, or the name of a group or service principal")
	}
	found, err := db.All(ctx, s.DB, access.ScanPrincipal, `
		SELECT `+access.PrincipalColumns+` FROM principals
		WHERE (id = :who AND kind <> 'system' OR kind IN ('person', 'group', 'service') AND name_key = :name)
		  AND coalesce(namespace_id, :namespace) = :namespace LIMIT 2`,
		inHome(scope), sql.Named("who", who), sql.Named("name", naming.Key(who)))
	switch {
	case err != nil:
		return access.Principal{}, err
	case len(found) == 0:
		return access.Principal{}, fault.Invalid(subjectPath, "Nobody by that name can be given access here. Check the spelling, or ask an Installation admin to invite them")
	case len(found) > 1:
		return access.Principal{}, fault.Invalid(subjectPath, "More than one has that name. Enter the ID instead")
	}
	return found[0], nil
}

func (s *Service) roleFor(ctx context.Context, scope access.Resource, id access.Role) (Role, error) {
	role, err := s.findRole(ctx, scope, id)
	switch {
	case fault.Is(err, fault.NotFound):
		return role, fault.Invalid(rolePath, "Choose a Role that exists here")
	case err == nil && !role.Suits(scope.Kind):
		return role, fault.Invalid(rolePath, "%s cannot be given on this %s. Choose another Role", role.Name, scope.Kind.Label())
	}
	return role, err
}

// requireNeeded keeps an Agent's principal to the use of exactly what the Agent is bound to.
func (s *Service) requireNeeded(ctx context.Context, subject access.Principal, role Role, scope access.Resource) error {
	if subject.Kind != access.OfAgent {
		return nil
	}
	refusal := fault.Invalid(subjectPath, "An Agent can be given only “operate”, on a Secret that it is bound to. Bind the Secret to the Agent first")
	if !slices.Equal(role.Permissions.On(scope.Kind), access.Permissions{{Action: access.Operate, Kind: scope.Kind}}) {
		return refusal
	}
	_, err := db.Get(ctx, s.DB, refusal, db.Column[bool], `SELECT 1 FROM principal_needs WHERE principal_id = ? AND resource_id = ?`, subject.ID, scope.ID)
	return err
}
