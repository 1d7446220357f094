package api

import (
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fleet"
)

const batchesPath = namespacePath + "/batches"

type batchRequest struct {
	NamespaceParam
	BatchID string `path:"batchId"`
}

type batchesRequest struct {
	NamespaceParam
	PageParams
}

type limitsPatch struct {
	RunningAgents clearable[int] `json:"runningAgents,omitzero" doc:"Null returns to the server's limit."`
}

func (s *server) fleetRoutes() {
	one(s, route{pattern: "GET " + namespacePath + "/limits", id: "getNamespaceLimits", summary: "Read the limits that hold in a Namespace"},
		func(ctx context.Context, actor access.Actor, in *NamespaceParam) (fleet.Limits, error) {
			return s.Fleet.Limits(ctx, actor, in.NamespaceID)
		})

	one(s, route{pattern: "PATCH " + namespacePath + "/limits", id: "updateNamespaceLimits", summary: "Set how many of a Namespace's Agents may run"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[limitsPatch]) (fleet.Limits, error) {
			if in.Body.RunningAgents.value == nil {
				return s.Fleet.Limits(ctx, actor, in.NamespaceID)
			}
			return s.Fleet.SetRunningLimit(ctx, actor, in.NamespaceID, *in.Body.RunningAgents.value)
		})

	one(s, route{pattern: "GET " + agentPath + "/limits", id: "getAgentLimits", summary: "Read an Agent's limits and its use of them"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (fleet.AgentLimits, error) {
			return s.Fleet.AgentLimits(ctx, actor, in.NamespaceID, in.AgentID)
		})

	one(s, route{pattern: "POST " + batchesPath + "/preview", id: "previewBatch", summary: "See which Agents a batch would act on"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[fleet.Request]) (fleet.Items, error) {
			return s.Fleet.Preview(ctx, actor, in.NamespaceID, in.Body)
		})

	create(s, route{pattern: "POST " + batchesPath, id: "startBatch", summary: "Stop, redeploy or transfer many Agents", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *createRequest[fleet.Request]) (fleet.Batch, error) {
			return s.Fleet.Start(ctx, actor, in.NamespaceID, in.Body)
		})

	list(s, route{pattern: "GET " + batchesPath, id: "listBatches", summary: "List batches, newest first"},
		func(ctx context.Context, actor access.Actor, in *batchesRequest) (db.Page[fleet.Batch], error) {
			return s.Fleet.List(ctx, actor, in.NamespaceID, in.page())
		})

	one(s, route{pattern: "GET " + batchesPath + "/{batchId}", id: "getBatch", summary: "Follow a batch"},
		func(ctx context.Context, actor access.Actor, in *batchRequest) (fleet.Batch, error) {
			return s.Fleet.Get(ctx, actor, in.NamespaceID, in.BatchID)
		})

	one(s, route{pattern: "POST " + batchesPath + "/{batchId}/halt", id: "haltBatch", summary: "Leave alone the Agents that a batch has not come to"},
		func(ctx context.Context, actor access.Actor, in *batchRequest) (fleet.Batch, error) {
			return s.Fleet.Halt(ctx, actor, in.NamespaceID, in.BatchID)
		})
}
