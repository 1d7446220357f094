package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/db"
)

const keysPath = "/api/auth/service-keys"

type keyRequest struct {
	KeyID string `path:"keyId"`
}

func (s *server) keyRoutes() {
	list(s, route{pattern: "GET " + keysPath, id: "listKeys", summary: "List API keys"},
		func(ctx context.Context, actor access.Actor, in *PageParams) (db.Page[account.Key], error) {
			return s.Accounts.Keys(ctx, actor, "", in.page())
		})

	none(s, route{pattern: "DELETE " + keysPath + "/{keyId}", id: "revokeKey", summary: "Revoke an API key"},
		func(ctx context.Context, actor access.Actor, in *keyRequest) error {
			return s.Accounts.RevokeKey(ctx, actor, in.KeyID)
		})
}
