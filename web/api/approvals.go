package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/chat"
)

const approvalsPath = agentPath + "/approvals"

type decisionRequest struct {
	AgentParam
	ApprovalID string `path:"approvalId"`
	Body       struct {
		Decision chat.Decision `json:"decision" enum:"approve,refuse"`
	}
}

func (s *server) approvalRoutes() {
	one(s, route{pattern: "GET " + approvalsPath, id: "listApprovals", summary: "List the waiting calls that the caller may approve"},
		func(ctx context.Context, actor access.Actor, in *AgentParam) ([]chat.Approval, error) {
			return s.Chats.Approvable(ctx, actor, in.NamespaceID, in.AgentID)
		})

	none(s, route{pattern: "POST " + approvalsPath + "/{approvalId}", id: "decideApproval", summary: "Approve or refuse a waiting call"},
		func(ctx context.Context, actor access.Actor, in *decisionRequest) error {
			return s.Chats.Decide(ctx, actor, in.NamespaceID, in.AgentID, in.ApprovalID, in.Body.Decision)
		})
}
