package console

import (
	"github.com/labstack/echo/v4"

	"berth/internal/chat"
	"berth/templates/agents"
)

func (con *Console) mountApprovals(g *echo.Group) {
	g.POST("/agents/:id/approvals/:approval", con.inNamespace(decideApproval))
}

func decideApproval(r *request) error {
	err := r.app.Chats.Decide(r.ctx, r.actor, r.namespaceID, r.id(), r.Param("approval"), chat.Decision(r.posted("decision")))
	if err != nil {
		return err
	}
	from := agents.ChatView{WorktreeID: r.posted("worktree")}
	return r.stayOr(r.links().Agent(r.id(), from.Page(), "session", r.posted("session")))
}
