package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/secret"
)

const (
	secretsPath  = namespacePath + "/secrets"
	secretPath   = secretsPath + "/{secretId}"
	accountsPath = namespacePath + "/service-accounts"
)

// SecretParam is the input of a route beneath a Secret.
type SecretParam struct {
	NamespaceParam
	SecretID string `path:"secretId"`
}

type updateSecretRequest struct {
	SecretParam
	Body secret.Patch
}

func (s *server) secretRoutes() {
	list(s, route{pattern: "GET " + secretsPath, id: "listSecrets", summary: "List Secrets"},
		func(ctx context.Context, actor access.Actor, in *searchRequest) (db.Page[secret.Secret], error) {
			return s.Secrets.List(ctx, actor, in.NamespaceID, in.Search, in.page())
		})

	create(s, route{pattern: "POST " + secretsPath, id: "createSecret", summary: "Store a Secret"},
		func(ctx context.Context, actor access.Actor, in *createRequest[secret.Input]) (secret.Secret, error) {
			return s.Secrets.Create(ctx, actor, in.NamespaceID, in.Body)
		})

	one(s, route{pattern: "GET " + secretPath, id: "getSecret", summary: "Describe a Secret, without its value"},
		func(ctx context.Context, actor access.Actor, in *SecretParam) (secret.Secret, error) {
			return s.Secrets.Get(ctx, actor, in.NamespaceID, in.SecretID)
		})

	list(s, route{pattern: "GET " + secretPath + "/uses", id: "listSecretUses", summary: "List what uses a Secret"},
		func(ctx context.Context, actor access.Actor, in *secretListRequest) (db.Page[access.Use], error) {
			return s.Secrets.Uses(ctx, actor, in.NamespaceID, in.SecretID, in.page())
		})

	one(s, route{pattern: "PATCH " + secretPath, id: "updateSecret", summary: "Rename a Secret or replace its value"},
		func(ctx context.Context, actor access.Actor, in *updateSecretRequest) (secret.Secret, error) {
			return s.Secrets.Update(ctx, actor, in.NamespaceID, in.SecretID, in.Body)
		})

	none(s, route{pattern: "DELETE " + secretPath, id: "deleteSecret", summary: "Delete a Secret that nothing uses"},
		func(ctx context.Context, actor access.Actor, in *SecretParam) error {
			return s.Secrets.Delete(ctx, actor, in.NamespaceID, in.SecretID)
		})

	list(s, route{pattern: "GET " + accountsPath, id: "listServiceAccounts", summary: "List the issued accounts that the caller may use"},
		func(ctx context.Context, actor access.Actor, in *namespaceListRequest) (db.Page[secret.Secret], error) {
			return s.Secrets.Accounts(ctx, actor, in.NamespaceID, in.page())
		})

	create(s, route{pattern: "POST " + accountsPath, id: "issueServiceAccount", summary: "Store a service account's token as an issued account"},
		func(ctx context.Context, actor access.Actor, in *createRequest[secret.Input]) (secret.Secret, error) {
			return s.Secrets.IssueAccount(ctx, actor, in.NamespaceID, in.Body)
		})
}
