package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/importing"
)

const importsPath = namespacePath + "/imports"

func (s *server) importRoutes() {
	one(s, route{pattern: "POST " + importsPath + "/preview", id: "previewImport", summary: "See what importing an OpenClaw home would do"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[importing.Input]) (importing.Report, error) {
			return s.Imports.Preview(ctx, actor, in.NamespaceID, in.Body)
		})

	create(s, route{pattern: "POST " + importsPath, id: "importOpenClaw", summary: "Make Agents from an OpenClaw home"},
		func(ctx context.Context, actor access.Actor, in *createRequest[importing.Input]) (importing.Report, error) {
			return s.Imports.Import(ctx, actor, in.NamespaceID, in.Body)
		})
}
