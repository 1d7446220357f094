package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/gitproxy"
	"berth/internal/naming"
	"berth/internal/repository"
	"berth/internal/secret"
)

const (
	repositoriesPath = namespacePath + "/repositories"
	repositoryPath   = repositoriesPath + "/{repositoryId}"
)

// RepositoryParam is the input of a route beneath a repository.
type RepositoryParam struct {
	NamespaceParam
	RepositoryID string `path:"repositoryId"`
}

// repositoryPatch is the JSON form of [repository.Patch].
type repositoryPatch struct {
	ExpectedGeneration int                   `json:"expectedGeneration,omitempty" doc:"If given, an edit since then is a conflict."`
	URL                *string               `json:"url,omitempty"`
	AllowedProfiles    *[]repository.Profile `json:"allowedProfiles,omitempty" doc:"An Agent loses a profile as soon as it is taken out."`
	SecretRef          clearable[secret.Ref] `json:"secretRef,omitzero" doc:"Null goes without a token."`
	Username           *string               `json:"username,omitempty"`
	Description        *string               `json:"description,omitempty"`
	SetupScript        *string               `json:"setupScript,omitempty"`
	RunScript          *string               `json:"runScript,omitempty"`
}

type updateRepositoryRequest struct {
	RepositoryParam
	Body repositoryPatch
}

// repositoryTrial is as much of a repository as it takes to connect to it.
type repositoryTrial struct {
	URL       string      `json:"url"`
	SecretRef *secret.Ref `json:"secretRef,omitempty"`
	Username  string      `json:"username,omitempty"`
}

type repositoryListRequest struct {
	RepositoryParam
	PageParams
}

func (s *server) repositoryRoutes() {
	list(s, route{pattern: "GET " + repositoriesPath, id: "listRepositories", summary: "List repositories"},
		func(ctx context.Context, actor access.Actor, in *searchRequest) (db.Page[repository.Repository], error) {
			return s.Repositories.List(ctx, actor, in.NamespaceID, in.Search, in.page())
		})

	create(s, route{pattern: "POST " + repositoriesPath, id: "createRepository", summary: "Register a repository"},
		func(ctx context.Context, actor access.Actor, in *createRequest[repository.Input]) (repository.Repository, error) {
			return s.Repositories.Create(ctx, actor, in.NamespaceID, in.Body)
		})

	one(s, route{pattern: "POST " + repositoriesPath + "/test", id: "testRepositorySettings", summary: "Connect to a repository before registering it"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[repositoryTrial]) (gitproxy.Reached, error) {
			settings := repository.Settings{URL: in.Body.URL, SecretRef: in.Body.SecretRef, Username: in.Body.Username}
			return s.GitProxy.TestSettings(ctx, actor, in.NamespaceID, settings)
		})

	one(s, route{pattern: "GET " + repositoryPath, id: "getRepository", summary: "Describe a repository"},
		func(ctx context.Context, actor access.Actor, in *RepositoryParam) (repository.Repository, error) {
			return s.Repositories.Get(ctx, actor, in.NamespaceID, in.RepositoryID)
		})

	one(s, route{pattern: "POST " + repositoryPath + "/test", id: "testRepository", summary: "Connect to a repository, and name its default branch"},
		func(ctx context.Context, actor access.Actor, in *RepositoryParam) (gitproxy.Reached, error) {
			return s.GitProxy.Test(ctx, actor, in.NamespaceID, in.RepositoryID)
		})

	list(s, route{pattern: "GET " + repositoryPath + "/uses", id: "listRepositoryUses", summary: "List the Agents that have a repository"},
		func(ctx context.Context, actor access.Actor, in *repositoryListRequest) (db.Page[access.Use], error) {
			return s.Repositories.Uses(ctx, actor, in.NamespaceID, in.RepositoryID, in.page())
		})

	one(s, route{pattern: "PATCH " + repositoryPath, id: "updateRepository", summary: "Change a repository"},
		func(ctx context.Context, actor access.Actor, in *updateRepositoryRequest) (repository.Repository, error) {
			return s.Repositories.Update(ctx, actor, in.NamespaceID, in.RepositoryID, repository.Patch{
				URL: in.Body.URL, AllowedProfiles: in.Body.AllowedProfiles, SecretRef: in.Body.SecretRef.value, Username: in.Body.Username,
				Description: in.Body.Description, SetupScript: in.Body.SetupScript, RunScript: in.Body.RunScript,
				ExpectedGeneration: in.Body.ExpectedGeneration,
			})
		})

	none(s, route{pattern: "DELETE " + repositoryPath, id: "deleteRepository", summary: "Delete a repository that no Agent has"},
		func(ctx context.Context, actor access.Actor, in *RepositoryParam) error {
			return s.Repositories.Delete(ctx, actor, in.NamespaceID, in.RepositoryID)
		})

	options := route{pattern: "GET " + agentsPath + "/repository-options", id: "listRepositoryOptions", summary: "List the repositories that a new Agent can have"}
	register(s, options.describe(), func(ctx context.Context, actor access.Actor, in *namespaceListRequest) (*reply[[]repository.Option], error) {
		offered, err := s.Repositories.Options(ctx, actor, in.NamespaceID)
		if err != nil {
			return nil, err
		}
		page, err := db.PageOf(offered, in.page(), func(o repository.Option) string { return naming.Key(o.Ref) })
		body := enclose(ctx, page.Items)
		body.Meta.NextCursor, body.Meta.NotConfigured = page.Next, len(offered) == 0
		return &reply[[]repository.Option]{body}, err
	})
}
