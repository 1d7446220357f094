package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/harness"
	"berth/internal/manager/policy"
	"berth/internal/plugin"
	"berth/internal/repository"
	"berth/internal/workspace"
)

// agentPatch is the JSON form of [agent.Patch].
type agentPatch struct {
	Name               *string                      `json:"name,omitempty"`
	ConfigurationID    *string                      `json:"configurationId,omitempty"`
	HarnessAuth        clearable[agent.HarnessAuth] `json:"harnessAuth,omitzero" doc:"Null drops the key."`
	NativeAdmin        *bool                        `json:"nativeAdmin,omitempty"`
	Plugins            plugin.Selections            `json:"plugins,omitempty" doc:"Replaced whole."`
	RepositoryAccess   *repository.Access           `json:"repositoryAccess,omitempty" doc:"Replaced whole. Less access counts at once, and more at the next deploy."`
	ManagerPermissions policy.Rules                 `json:"managerPermissions,omitempty" doc:"Replaced whole. They count from the next call of agent_manager."`
	InitialFiles       workspace.Files              `json:"initialWorkspaceFiles,omitempty" doc:"Only before the first deploy. Files left out go back to their defaults."`
}

// agentsRequest is the query form of [agent.Filter].
type agentsRequest struct {
	NamespaceParam
	PageParams
	Search  string       `query:"q" doc:"Part of a name, or a whole ID."`
	Status  agent.Status `query:"status" doc:"A value of runtime.status."`
	Harness harness.ID   `query:"harness" doc:"Either openclaw or codex."`
	Owner   string       `query:"owner" doc:"The ID, email or name of an Owner, or me."`
	Runtime string       `query:"runtime" enum:"older" doc:"Keeps those with runtime.olderRuntime."`
	Sort    agent.Sort   `query:"sort" doc:"One of name, -name, created and -created. A cursor belongs to one order."`
}

func (s *server) agentRoutes() {
	list(s, route{pattern: "GET " + agentsPath, id: "listAgents", summary: "List Agents"},
		func(ctx context.Context, actor access.Actor, in *agentsRequest) (db.Page[agent.Agent], error) {
			return s.Agents.List(ctx, actor, in.NamespaceID, agent.Filter{
				Search: in.Search, Status: in.Status, Harness: in.Harness, Owner: in.Owner, OlderRuntime: in.Runtime != "", Sort: in.Sort,
			}, in.page())
		})

	none(s, route{pattern: "POST " + agentsPath + "/validate", id: "validateAgent", summary: "Check an Agent and its Configuration without saving"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[agent.Proposal]) error {
			return s.Agents.Preflight(ctx, actor, in.NamespaceID, in.Body)
		})

	create(s, route{pattern: "POST " + agentsPath, id: "createAgent", summary: "Save an Agent without starting it"},
		func(ctx context.Context, actor access.Actor, in *createRequest[agent.Input]) (agent.Agent, error) {
			return s.Agents.Create(ctx, actor, in.NamespaceID, in.Body)
		})

	one(s, route{pattern: "GET " + agentPath, id: "getAgent", summary: "Get an Agent and its status"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (agent.Agent, error) {
			return s.Agents.Get(ctx, actor, in.NamespaceID, in.AgentID)
		})

	one(s, route{pattern: "PATCH " + agentPath, id: "updateAgent", summary: "Edit an Agent for its next deploy"},
		func(ctx context.Context, actor access.Actor, in *agentRequest[agentPatch]) (agent.Agent, error) {
			return s.Agents.Update(ctx, actor, in.NamespaceID, in.AgentID, agent.Patch{
				Name: in.Body.Name, ConfigurationID: in.Body.ConfigurationID,
				HarnessAuth: in.Body.HarnessAuth.value, NativeAdmin: in.Body.NativeAdmin, Plugins: in.Body.Plugins, InitialFiles: in.Body.InitialFiles,
				RepositoryAccess: in.Body.RepositoryAccess, ManagerPermissions: in.Body.ManagerPermissions,
			})
		})
}
