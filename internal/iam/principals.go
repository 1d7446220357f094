package iam

import (
	"cmp"
	"context"
	"database/sql"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// PrincipalInput names a service principal or a group.
type PrincipalInput struct {
	Name *string `json:"name,omitempty"`
}

var nouns = map[access.PrincipalKind]string{access.Service: "service principal", access.Group: "group"}

// Principals lists home's service principals, or the Installation's groups.
func (s *Service) Principals(ctx context.Context, actor access.Actor, home access.Resource, kind access.PrincipalKind, r db.Range) (db.Page[access.Principal], error) {
	if err := s.Access.Require(ctx, actor, access.Administer, home); err != nil {
		return db.Page[access.Principal]{}, err
	}
	return db.Paged(ctx, s.DB, r, access.ScanPrincipal, placeOf,
		`SELECT `+access.PrincipalColumns+` FROM principals WHERE kind = :kind AND namespace_id IS nullif(:namespace, '') AND `+afterPlace,
		inHome(home), sql.Named("kind", kind))
}

// Principal returns one of those that [Service.Principals] lists.
func (s *Service) Principal(ctx context.Context, actor access.Actor, home access.Resource, kind access.PrincipalKind, id string) (access.Principal, error) {
	if err := s.Access.Require(ctx, actor, access.Administer, home); err != nil {
		return access.Principal{}, err
	}
	p, err := s.Access.FindPrincipal(ctx, id)
	if err == nil && (p.Kind != kind || p.NamespaceID != home.NamespaceID) {
		return access.Principal{}, fault.New(fault.NotFound, "There is no such %s. It may have been deleted", nouns[kind])
	}
	return p, err
}

// AddServicePrincipal makes an identity for a program. It holds no Role yet, and
// can be given none outside home.
func (s *Service) AddServicePrincipal(ctx context.Context, actor access.Actor, home access.Resource, in PrincipalInput) (added access.Principal, err error) {
	name := *cmp.Or(in.Name, new("Service principal"))
	err = s.Access.Change(ctx, actor, access.Administer, home, func(ctx context.Context) error {
		audit.Describe(ctx, "create", "")
		if err := naming.Check("Name", name); err != nil {
			return err
		}
		made, err := s.Access.AddPrincipal(ctx, access.Service, home.NamespaceID, name)
		added = access.Principal{ID: made.ID, Kind: access.Service, Name: name, NamespaceID: home.NamespaceID}
		audit.Concerning(ctx, string(access.Service), made.ID, name)
		return err
	})
	return added, err
}

// RenameServicePrincipal changes what a service principal is called.
func (s *Service) RenameServicePrincipal(ctx context.Context, actor access.Actor, home access.Resource, id, name string) (renamed access.Principal, err error) {
	err = s.changePrincipal(ctx, actor, home, access.Service, id, "update", func(ctx context.Context, p access.Principal) error {
		if err := naming.Check("Name", name); err != nil {
			return err
		}
		renamed, renamed.Name = p, name
		return s.DB.Exec(ctx, `UPDATE principals SET name = ?, name_key = ? WHERE id = ?`, name, naming.Key(name), id)
	})
	return renamed, err
}

// RemovePrincipal deletes a service principal or a group, with its Roles and keys.
func (s *Service) RemovePrincipal(ctx context.Context, actor access.Actor, home access.Resource, kind access.PrincipalKind, id string) error {
	return s.changePrincipal(ctx, actor, home, kind, id, "delete", func(ctx context.Context, _ access.Principal) error {
		return s.Access.Withdraw(ctx, func(ctx context.Context) error { return s.Access.RemovePrincipal(ctx, id) })
	})
}

// Keep returns a principal to someone who administers its home, and the scope on
// which they do. The refusal reads the same wherever the principal lives, or if nowhere.
func (s *Service) Keep(ctx context.Context, actor access.Actor, id string) (p access.Principal, scope access.Resource, err error) {
	if p, err = s.Access.FindPrincipal(ctx, id); err != nil {
		return p, scope, err
	}
	scope = access.Home(p.NamespaceID)
	switch administers, err := s.Access.Allows(ctx, actor, access.Administer, scope); {
	case err != nil:
		return p, scope, err
	case !administers:
		scope = access.Installation()
		if err := s.Access.Require(ctx, actor, access.Administer, scope); err != nil {
			return access.Principal{}, scope, err
		}
	}
	if p.ID == "" {
		err = fault.New(fault.NotFound, "There is no such person or service principal")
	}
	return p, scope, err
}

func (s *Service) changePrincipal(ctx context.Context, actor access.Actor, home access.Resource, kind access.PrincipalKind, id, action string, write func(context.Context, access.Principal) error) error {
	return s.Access.Change(ctx, actor, access.Administer, home, func(ctx context.Context) error {
		p, err := s.Principal(ctx, actor, home, kind, id)
		if err != nil {
			return err
		}
		audit.Describe(ctx, action, "")
		audit.Concerning(ctx, string(kind), id, p.Name)
		if err := s.Access.RequireOutranks(ctx, actor, id); err != nil {
			return err
		}
		return write(ctx, p)
	})
}
