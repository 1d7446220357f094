package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/namespace"
)

type namespaceInput struct {
	Name string `json:"name"`
}

func (s *server) namespaceRoutes() {
	list(s, route{pattern: "GET /namespaces", id: "listNamespaces", summary: "List Namespaces"},
		func(ctx context.Context, actor access.Actor, in *PageParams) (db.Page[namespace.Namespace], error) {
			return s.Namespaces.List(ctx, actor, in.page())
		})

	create(s, route{pattern: "POST /namespaces", id: "createNamespace", summary: "Create a Namespace"},
		func(ctx context.Context, actor access.Actor, in *rootCreateRequest[namespaceInput]) (namespace.Namespace, error) {
			return s.Namespaces.Create(ctx, actor, in.Body.Name)
		})

	one(s, route{pattern: "GET " + namespacePath, id: "getNamespace", summary: "Get a Namespace"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (namespace.Namespace, error) {
			return s.Namespaces.Get(ctx, actor, in.NamespaceID)
		})

	one(s, route{pattern: "PATCH " + namespacePath, id: "renameNamespace", summary: "Rename a Namespace"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[namespaceInput]) (namespace.Namespace, error) {
			return s.Namespaces.Rename(ctx, actor, in.NamespaceID, in.Body.Name)
		})

	none(s, route{pattern: "DELETE " + namespacePath, id: "deleteNamespace", summary: "Delete an empty Namespace"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) error {
			return s.Namespaces.Delete(ctx, actor, in.NamespaceID)
		})
}
