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

type namespacePatch struct {
	Name            *string `json:"name,omitempty"`
	RequiresGateway *bool   `json:"requiresGateway,omitempty" doc:"Whether its Agents must use Credential Sources. Needs administer."`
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

	one(s, route{pattern: "PATCH " + namespacePath, id: "updateNamespace", summary: "Rename a Namespace or set its key policy"}, s.updateNamespace)

	none(s, route{pattern: "DELETE " + namespacePath, id: "deleteNamespace", summary: "Delete an empty Namespace"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) error {
			return s.Namespaces.Delete(ctx, actor, in.NamespaceID)
		})
}

// updateNamespace makes both changes or neither.
func (s *server) updateNamespace(ctx context.Context, actor access.Actor, in *namespaceRequest[namespacePatch]) (updated namespace.Namespace, err error) {
	name, required := in.Body.Name, in.Body.RequiresGateway
	if name == nil && required == nil {
		return s.Namespaces.Get(ctx, actor, in.NamespaceID)
	}
	err = s.Installation.DB.Write(ctx, func(ctx context.Context) (err error) {
		if name != nil {
			updated, err = s.Namespaces.Rename(ctx, actor, in.NamespaceID, *name)
		}
		if required != nil && err == nil {
			updated, err = s.Namespaces.RequireGateway(ctx, actor, in.NamespaceID, *required)
		}
		return err
	})
	return updated, err
}
