package api

import (
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/db"
	"berth/internal/iam"
)

const (
	keysPath    = "/api/auth/service-keys"
	keyPath     = keysPath + "/{keyId}"
	accountPath = "/api/auth/account"
)

type listKeysRequest struct {
	PageParams
	PrincipalID string `query:"servicePrincipalId" doc:"Only the keys that act as this principal, or that it issued."`
}

type keyRequest struct {
	KeyID string `path:"keyId"`
}

type keyPatch struct {
	Name string `json:"name"`
}

type renameKeyRequest struct {
	KeyID string `path:"keyId"`
	Body  keyPatch
}

type serviceKeyInput struct {
	PrincipalID string `json:"servicePrincipalId"`
	account.KeyInput
}

// keyRoutes issue keys with one, since create would store them in order to repeat them.
func (s *server) keyRoutes() {
	list(s, route{pattern: "GET " + keysPath, id: "listKeys", summary: "List API keys"},
		func(ctx context.Context, actor access.Actor, in *listKeysRequest) (db.Page[account.Key], error) {
			return s.Accounts.Keys(ctx, actor, in.PrincipalID, in.page())
		})

	one(s, route{pattern: "POST " + keysPath, id: "createServiceKey", summary: "Make an API key for a service principal", status: http.StatusCreated},
		func(ctx context.Context, actor access.Actor, in *struct{ Body serviceKeyInput }) (account.IssuedKey, error) {
			return s.Accounts.IssueServiceKey(ctx, actor, in.Body.PrincipalID, in.Body.KeyInput)
		})

	one(s, route{pattern: "GET " + keyPath, id: "getKey", summary: "Describe an API key, without its value"},
		func(ctx context.Context, actor access.Actor, in *keyRequest) (account.Key, error) {
			return s.Accounts.Key(ctx, actor, in.KeyID)
		})

	one(s, route{pattern: "PATCH " + keyPath, id: "renameKey", summary: "Rename an API key"},
		func(ctx context.Context, actor access.Actor, in *renameKeyRequest) (account.Key, error) {
			return s.Accounts.RenameKey(ctx, actor, in.KeyID, in.Body.Name)
		})
	none(s, route{pattern: "DELETE " + keyPath, id: "revokeKey", summary: "Revoke an API key"},
		func(ctx context.Context, actor access.Actor, in *keyRequest) error {
			return s.Accounts.RevokeKey(ctx, actor, in.KeyID)
		})

	one(s, route{pattern: "GET " + accountPath, id: "getAccount", summary: "Describe the person who is calling"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (account.Person, error) {
			return s.Accounts.Self(ctx, actor)
		})

	list(s, route{pattern: "GET " + accountPath + "/holdings", id: "listOwnHoldings", summary: "List what the caller holds, and why"},
		func(ctx context.Context, actor access.Actor, in *PageParams) (db.Page[iam.Holding], error) {
			return s.IAM.Holdings(ctx, actor, actor.ID, in.page())
		})

	list(s, route{pattern: "GET " + accountPath + "/keys", id: "listOwnKeys", summary: "List the API keys that the caller has or issued"},
		func(ctx context.Context, actor access.Actor, in *PageParams) (db.Page[account.Key], error) {
			return s.Accounts.Keys(ctx, actor, actor.ID, in.page())
		})

	one(s, route{pattern: "POST " + accountPath + "/keys", id: "createOwnKey", summary: "Make an API key for the person who is calling", status: http.StatusCreated},
		func(ctx context.Context, actor access.Actor, in *struct{ Body account.KeyInput }) (account.IssuedKey, error) {
			return s.Accounts.IssueOwnKey(ctx, actor, in.Body)
		})
}
