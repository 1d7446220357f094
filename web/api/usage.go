package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/usage"
)

type budgetInput struct {
	MonthlyTokens int64 `json:"monthlyTokens" doc:"Tokens in and out, in a calendar month of UTC."`
}

func (s *server) usageRoutes() {
	one(s, route{pattern: "GET " + agentPath + "/usage", id: "getAgentUsage", summary: "Read an Agent's token usage and budget"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (usage.Report, error) {
			return s.Usage.Report(ctx, actor, access.Agent(in.NamespaceID, in.AgentID))
		})

	one(s, route{pattern: "PUT " + agentPath + "/budget", id: "setAgentBudget", summary: "Set an Agent's monthly token budget"},
		func(ctx context.Context, actor access.Actor, in *agentRequest[budgetInput]) (usage.Budget, error) {
			return s.Usage.SetBudget(ctx, actor, access.Agent(in.NamespaceID, in.AgentID), in.Body.MonthlyTokens)
		})

	none(s, route{pattern: "DELETE " + agentPath + "/budget", id: "removeAgentBudget", summary: "Lift an Agent's budget"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) error {
			return s.Usage.RemoveBudget(ctx, actor, access.Agent(in.NamespaceID, in.AgentID))
		})

	one(s, route{pattern: "GET " + namespacePath + "/usage", id: "getNamespaceUsage", summary: "Read a Namespace's token usage and budget"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (usage.Report, error) {
			return s.Usage.Report(ctx, actor, access.Namespace(in.NamespaceID))
		})

	one(s, route{pattern: "PUT " + namespacePath + "/budget", id: "setNamespaceBudget", summary: "Set a Namespace's monthly token budget"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[budgetInput]) (usage.Budget, error) {
			return s.Usage.SetBudget(ctx, actor, access.Namespace(in.NamespaceID), in.Body.MonthlyTokens)
		})

	none(s, route{pattern: "DELETE " + namespacePath + "/budget", id: "removeNamespaceBudget", summary: "Lift a Namespace's budget"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) error {
			return s.Usage.RemoveBudget(ctx, actor, access.Namespace(in.NamespaceID))
		})
}
