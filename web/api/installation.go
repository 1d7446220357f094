package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/capability"
)

type agentCapabilities struct {
	Capabilities capability.Capabilities `json:"capabilities"`
}

func (s *server) installationRoutes() {
	one(s, route{pattern: "GET /installation", id: "getInstallation", summary: "Describe the Installation"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (capability.Installation, error) {
			return s.Capabilities.Installation(ctx, actor)
		})

	one(s, route{pattern: "GET " + namespacePath + "/permissions", id: "getPermissions", summary: "Say what the caller may do"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (capability.Permissions, error) {
			return s.Capabilities.Permissions(ctx, actor, in.NamespaceID)
		})

	one(s, route{pattern: "GET " + namespacePath + "/permissions/secrets", id: "getSecretPermissions", summary: "List the Secrets that the caller may not use"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (capability.SecretPermissions, error) {
			return s.Capabilities.SecretPermissions(ctx, actor, in.NamespaceID)
		})

	one(s, route{pattern: "GET " + namespacePath + "/agent-capabilities", id: "getAgentCapabilities", summary: "List the choices for a new Agent"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (agentCapabilities, error) {
			choices, err := s.Capabilities.ForAgents(ctx, actor, in.NamespaceID)
			return agentCapabilities{choices}, err
		})

	one(s, route{pattern: "GET " + namespacePath + "/workspace-defaults", id: "getWorkspaceDefaults", summary: "Get the default workspace files"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (capability.WorkspaceDefaults, error) {
			return s.Capabilities.WorkspaceDefaults(ctx, actor, in.NamespaceID)
		})
}
