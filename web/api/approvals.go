package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/manager"
)

const (
	requestsPath  = namespacePath + "/approvals"
	approvalsPath = agentPath + "/approvals"
)

type decisionRequest struct {
	AgentParam
	ApprovalID string `path:"approvalId"`
	Body       struct {
		Decision chat.Decision `json:"decision" enum:"approve,refuse"`
	}
}

type answerRequest struct {
	NamespaceParam
	RequestID string `path:"requestId"`
	Body      struct {
		Approve bool `json:"approve"`
	}
}

// approvalRoutes are for two things: the requests of agent_manager, which are
// beneath the Namespace, and the calls of plugins, which belong to an Agent's chat.
func (s *server) approvalRoutes() {
	list(s, route{pattern: "GET " + requestsPath, id: "listManagerRequests", summary: "List the agent_manager requests that the caller may decide"},
		func(ctx context.Context, actor access.Actor, in *namespaceListRequest) (db.Page[manager.Request], error) {
			waiting, err := s.Manager.Requests(ctx, actor, in.NamespaceID)
			if err != nil {
				return db.Page[manager.Request]{}, err
			}
			return db.PageOf(waiting, in.page(), manager.Request.Order)
		})

	one(s, route{pattern: "POST " + requestsPath + "/{requestId}", id: "decideManagerRequest", summary: "Approve or refuse an agent_manager request"},
		func(ctx context.Context, actor access.Actor, in *answerRequest) (manager.Request, error) {
			return s.Manager.Decide(ctx, actor, in.NamespaceID, in.RequestID, in.Body.Approve)
		})

	list(s, route{pattern: "GET " + approvalsPath, id: "listApprovals", summary: "List the waiting plugin calls that the caller may approve"},
		func(ctx context.Context, actor access.Actor, in *agentListRequest) (db.Page[chat.Approval], error) {
			waiting, err := s.Chats.Approvable(ctx, actor, in.NamespaceID, in.AgentID)
			if err != nil {
				return db.Page[chat.Approval]{}, err
			}
			return db.PageOf(waiting, in.page(), chat.Approval.Order)
		})

	none(s, route{pattern: "POST " + approvalsPath + "/{approvalId}", id: "decideApproval", summary: "Approve or refuse a waiting plugin call"},
		func(ctx context.Context, actor access.Actor, in *decisionRequest) error {
			return s.Chats.Decide(ctx, actor, in.NamespaceID, in.AgentID, in.ApprovalID, in.Body.Decision)
		})
}
