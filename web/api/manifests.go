package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/manifest"
)

type exportRequest struct {
	AgentParam
	Format manifest.Format `query:"format" default:"yaml" doc:"yaml or json."`
}

func (s *server) manifestRoutes() {
	one(s, route{pattern: "GET " + agentPath + "/export", id: "exportAgent", summary: "Write an Agent as a file, with names for IDs and no Secret's value"},
		func(ctx context.Context, actor access.Actor, in *exportRequest) (manifest.Export, error) {
			return s.Manifests.Export(ctx, actor, in.NamespaceID, in.AgentID, in.Format)
		})

	// Not through create: sending the same files again changes nothing anyway.
	one(s, route{pattern: "POST " + namespacePath + "/apply", id: "applyFiles", summary: "Create or update all that some files describe, or nothing"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[manifest.Input]) ([]manifest.Change, error) {
			return s.Manifests.Apply(ctx, actor, in.NamespaceID, in.Body)
		})
}
