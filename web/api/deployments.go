package api

import (
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deployment"
)

type deployRequest struct {
	AgentParam
	IdempotencyParam
}

type revisionRequest struct {
	AgentParam
	RevisionID string `path:"revisionId"`
}

type rollBackRequest struct {
	AgentParam
	IdempotencyParam
	RevisionID string `path:"revisionId"`
}

type logsRequest struct {
	AgentParam
	Cursor string `query:"cursor" doc:"The cursor of an earlier reply. Without one, the latest lines are returned."`
}

// deploy is a version without its settings, and so cheap to poll.
type deploy struct {
	ID       string            `json:"id"`
	Revision int               `json:"revision"`
	Status   deployment.Status `json:"status" enum:"queued,running,succeeded,failed"`
	deployment.Progress
}

func deployOf(v deployment.Version, err error) (deploy, error) {
	return deploy{ID: v.ID, Revision: v.Number, Status: v.Status, Progress: v.Progress}, err
}

type logPage struct {
	Lines  []string `json:"lines"`
	Cursor string   `json:"cursor"`
}

func (s *server) deploymentRoutes() {
	create(s, route{pattern: "POST " + agentPath + "/deploy", id: "deployAgent", summary: "Freeze a new version and start it", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *deployRequest) (deployment.Version, error) {
			return s.Deployments.Deploy(ctx, actor, in.NamespaceID, in.AgentID)
		})

	one(s, route{pattern: "POST " + agentPath + "/stop", id: "stopAgent", summary: "Stop an Agent", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (agent.Agent, error) {
			return s.Deployments.Stop(ctx, actor, in.NamespaceID, in.AgentID)
		})

	one(s, route{pattern: "GET " + agentPath + "/deployments/{revisionId}", id: "getDeployment", summary: "Follow a deploy"},
		func(ctx context.Context, actor access.Actor, in *revisionRequest) (deploy, error) {
			return deployOf(s.Deployments.Version(ctx, actor, in.NamespaceID, in.AgentID, in.RevisionID))
		})

	one(s, route{pattern: "POST " + agentPath + "/check-model", id: "checkModel", summary: "Try the deployed model again and renew the warnings"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) (deploy, error) {
			return deployOf(s.Deployments.CheckModel(ctx, actor, in.NamespaceID, in.AgentID))
		})

	list(s, route{pattern: "GET " + agentPath + "/revisions", id: "listRevisions", summary: "List an Agent's versions, newest first"},
		func(ctx context.Context, actor access.Actor, in *agentListRequest) (db.Page[deployment.Version], error) {
			return s.Deployments.Versions(ctx, actor, in.NamespaceID, in.AgentID, in.page())
		})

	one(s, route{pattern: "GET " + agentPath + "/revisions/{revisionId}", id: "getRevision", summary: "Get one version"},
		func(ctx context.Context, actor access.Actor, in *revisionRequest) (deployment.Version, error) {
			return s.Deployments.Version(ctx, actor, in.NamespaceID, in.AgentID, in.RevisionID)
		})

	create(s, route{pattern: "POST " + agentPath + "/revisions/{revisionId}/roll-back", id: "rollBackAgent", summary: "Deploy an earlier version again", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *rollBackRequest) (deployment.Version, error) {
			return s.Deployments.RollBack(ctx, actor, in.NamespaceID, in.AgentID, in.RevisionID)
		})

	one(s, route{pattern: "GET " + agentPath + "/logs", id: "getLogs", summary: "Read an Agent's output, with its Secrets masked"},
		func(ctx context.Context, actor access.Actor, in *logsRequest) (logPage, error) {
			page, err := s.Deployments.Logs(ctx, actor, in.NamespaceID, in.AgentID, in.Cursor)
			return logPage{Lines: append([]string{}, page.Lines...), Cursor: page.Cursor}, err
		})
}
