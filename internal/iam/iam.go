// Package iam holds the operations that change who may do what: custom Roles,
// access bindings, service principals and groups. It also answers "who can use
// this, and why?".
//
// Each of them has a home, the Installation or one Namespace, and changing one
// needs "administer" there or on the resource that it concerns. Nobody can give
// or take a permission that they do not hold.
package iam

import (
	"context"
	"database/sql"

	"berth/internal/access"
	"berth/internal/db"
)

// Service holds the operations.
type Service struct {
	DB     *db.DB
	Access *access.Control
}

// withdraw runs a statement that takes access away.
func (s *Service) withdraw(ctx context.Context, statement string, args ...any) error {
	return s.Access.Withdraw(ctx, func(ctx context.Context) error { return s.DB.Exec(ctx, statement, args...) })
}

// requireInside lets in whoever holds any Role in a Namespace, since any of them
// may have an Agent to share, or whoever may read the Installation.
func (s *Service) requireInside(ctx context.Context, actor access.Actor, home access.Resource) error {
	if home.Kind == access.KindInstallation {
		return s.Access.Require(ctx, actor, access.Read, home)
	}
	return s.Access.Enter(ctx, actor, home.NamespaceID)
}

// inHome binds :namespace to the Namespace that is or holds r. It is empty for the Installation.
func inHome(r access.Resource) sql.NamedArg { return sql.Named("namespace", r.NamespaceID) }
