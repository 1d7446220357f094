package secret

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
)

// A Secret is protected while it is a repository's token. Only the Git Proxy
// sends it then, whoever may operate it, so that no Agent comes to hold it.

// RequireProtectable is [Service.RequireUsable] for a repository's token.
func (s *Service) RequireProtectable(ctx context.Context, actor access.Actor, namespaceID, path string, ref Ref) error {
	if err := s.requireOperable(ctx, actor, namespaceID, path, ref); err != nil {
		return err
	}
	isShared, err := db.Get(ctx, s.DB, nil, db.Column[bool],
		`SELECT 1 FROM resource_uses WHERE resource_id = ? AND user_kind <> ? LIMIT 1`, ref.ID, access.KindRepository)
	if isShared {
		return fault.Invalid(path, "This Secret has another use, and a repository's token is for the Git Proxy alone. Choose a Secret of its own")
	}
	return err
}

func (s *Service) requireOrdinary(ctx context.Context, id string) error {
	isProtected, err := db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT 1 FROM protected_secrets WHERE secret_id = ? LIMIT 1`, id)
	if isProtected {
		return fault.New(fault.InvalidRequest, "This Secret is a repository's token, which only the Git Proxy may send. Choose another")
	}
	return err
}
