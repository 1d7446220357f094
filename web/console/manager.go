package console

import (
	"net/http"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/templates/approvals"
	"berth/templates/ui"
)

// mountManager adds the requests of agent_manager. A plugin's call is decided in Chat instead.
func (con *Console) mountManager(g *echo.Group) {
	g.GET("/approvals", con.inNamespace(showApprovals))
	g.GET("/approvals/waiting", unnoticed(con.inNamespace(refreshWaiting)))
	g.POST("/approvals/:id", con.inNamespace(decideRequest))
}

func showApprovals(r *request) error {
	requests, err := r.app.Manager.Requests(r.ctx, r.actor, r.namespaceID)
	if err != nil {
		return err
	}
	return screen(r, approvals.Page, approvals.View{Requests: requests}, nil)
}

func refreshWaiting(r *request) error {
	view, err := r.waiting()
	switch {
	case err != nil:
		return err
	case view.Digest() == r.QueryParam("shown"):
		return r.NoContent(http.StatusNoContent)
	}
	return r.render(http.StatusOK, approvals.Refresh(view))
}

// unnoticed keeps a request that nobody asked for from sending the page to
// sign-in, with whatever is typed in it. A refusal just ends the asking.
func unnoticed(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if c.Request().Header.Get("HX-Request") != "true" || !isDenial(err) && !fault.Is(err, fault.Unauthenticated) {
			return err
		}
		c.Response().Header().Set("HX-Reswap", "delete")
		return c.NoContent(http.StatusOK)
	}
}

func decideRequest(r *request) error {
	approve, verb := r.posted("approve") == "true", "Refused"
	if approve {
		verb = "Approved"
	}
	decided, err := r.app.Manager.Decide(r.ctx, r.actor, r.namespaceID, r.id(), approve)
	if err != nil {
		return err
	}
	confirmation := verb + " the request of " + decided.AgentName + ": " + decided.Title
	switch {
	case r.isHTMX():
	case r.QueryParam("agent") != "":
		return r.done(confirmation, r.links().Agent(decided.AgentID, "/worktrees"))
	default:
		return r.done(confirmation, r.links().Page(string(ui.Approvals)))
	}
	view, err := r.waiting()
	if err != nil {
		return err
	}
	view.Decided = confirmation
	return r.render(http.StatusOK, approvals.Refresh(view))
}

func (r *request) waiting() (view approvals.View, err error) {
	view.AgentID = r.QueryParam("agent")
	view.Requests, err = r.app.Manager.Requests(r.ctx, r.actor, r.namespaceID)
	return view, err
}

// waitingInFrame counts the requests for the sidebar. On a page of an Agent that
// can make any, it also returns the place where they appear.
func (r *request) waitingInFrame() (count int, notice templ.Component, err error) {
	requests, err := r.app.Manager.Decidable(r.ctx, r.actor, r.namespaceID)
	if err != nil || !strings.HasPrefix(r.Path(), r.root+"/agents/:id") {
		return len(requests), nil, err
	}
	a, err := r.app.Agents.Load(r.ctx, r.id())
	if err == nil && a.WantsManager() && a.NamespaceID == r.namespaceID && r.may(access.Operate, access.Agent(r.namespaceID, a.ID)) {
		notice = approvals.Waiting(approvals.View{Requests: requests, AgentID: a.ID})
	}
	return len(requests), notice, fault.Ignore(err, fault.NotFound)
}
