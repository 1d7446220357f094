package api

import (
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/iam"
	"berth/internal/idempotency"
)

const (
	sourcesPath = namespacePath + "/credential-sources"
	sourcePath  = sourcesPath + "/{sourceId}"
	signInsPath = namespacePath + "/chatgpt-sign-ins"
	signInPath  = signInsPath + "/{signInId}"
)

// SourceParam is the input of a route beneath a Credential Source.
type SourceParam struct {
	NamespaceParam
	SourceID string `path:"sourceId"`
}

type updateSourceRequest struct {
	SourceParam
	Body credential.Patch
}

type sourceListRequest struct {
	SourceParam
	PageParams
}

type beginSignInRequest struct {
	NamespaceParam
	IdempotencyParam
}

type signInRequest struct {
	NamespaceParam
	SignInID string `path:"signInId"`
}

func (s *server) sourceRoutes() {
	list(s, route{pattern: "GET " + sourcesPath, id: "listCredentialSources", summary: "List Credential Sources"},
		func(ctx context.Context, actor access.Actor, in *searchRequest) (db.Page[credential.Source], error) {
			return s.Sources.List(ctx, actor, in.NamespaceID, in.Search, in.page())
		})

	create(s, route{pattern: "POST " + sourcesPath, id: "createCredentialSource", summary: "Register a Secret with the Credential Gateway"},
		func(ctx context.Context, actor access.Actor, in *createRequest[credential.Input]) (credential.Source, error) {
			return s.Sources.Create(ctx, actor, in.NamespaceID, in.Body)
		})

	one(s, route{pattern: "GET " + sourcePath, id: "getCredentialSource", summary: "Describe a Credential Source"},
		func(ctx context.Context, actor access.Actor, in *SourceParam) (credential.Source, error) {
			return s.Sources.Get(ctx, actor, in.NamespaceID, in.SourceID)
		})

	list(s, route{pattern: "GET " + sourcePath + "/uses", id: "listCredentialSourceUses", summary: "List what uses a Credential Source"},
		func(ctx context.Context, actor access.Actor, in *sourceListRequest) (db.Page[access.Use], error) {
			return s.Sources.Uses(ctx, actor, in.NamespaceID, in.SourceID, in.page())
		})

	list(s, route{pattern: "GET " + sourcePath + "/holders", id: "listCredentialSourceHolders", summary: "List who has access to a Credential Source, and why"},
		func(ctx context.Context, actor access.Actor, in *sourceListRequest) (db.Page[iam.Holder], error) {
			return s.IAM.Holders(ctx, actor, access.Source(in.NamespaceID, in.SourceID), in.page())
		})

	one(s, route{pattern: "PATCH " + sourcePath, id: "updateCredentialSource", summary: "Change a Credential Source's name, address or Secret"},
		func(ctx context.Context, actor access.Actor, in *updateSourceRequest) (credential.Source, error) {
			return s.Sources.Update(ctx, actor, in.NamespaceID, in.SourceID, in.Body)
		})

	none(s, route{pattern: "DELETE " + sourcePath, id: "deleteCredentialSource", summary: "Delete a Credential Source that nothing uses"},
		func(ctx context.Context, actor access.Actor, in *SourceParam) error {
			return s.Sources.Delete(ctx, actor, in.NamespaceID, in.SourceID)
		})
}

func (s *server) signInRoutes() {
	one(s, route{pattern: "POST " + signInsPath, id: "beginChatGPTSignIn", summary: "Get a code for signing in to ChatGPT", status: http.StatusCreated},
		func(ctx context.Context, actor access.Actor, in *beginSignInRequest) (credential.SignIn, error) {
			return idempotency.OnceRemote(ctx, s.Idempotency, actor, in.Key, []any{signInsPath, in}, func(ctx context.Context) (credential.SignIn, error) {
				return s.Sources.BeginSignIn(ctx, actor, in.NamespaceID)
			})
		})

	one(s, route{pattern: "POST " + signInPath + "/poll", id: "pollChatGPTSignIn", summary: "See whether the code has been entered"},
		func(ctx context.Context, actor access.Actor, in *signInRequest) (credential.SignIn, error) {
			return s.Sources.PollSignIn(ctx, actor, in.NamespaceID, in.SignInID)
		})

	none(s, route{pattern: "DELETE " + signInPath, id: "cancelChatGPTSignIn", summary: "Give up a sign-in to ChatGPT"},
		func(ctx context.Context, actor access.Actor, in *signInRequest) error {
			return s.Sources.CancelSignIn(ctx, actor, in.NamespaceID, in.SignInID)
		})
}
