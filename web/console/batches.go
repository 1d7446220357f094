package console

import (
	"github.com/labstack/echo/v4"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fleet"
	"berth/templates/agents"
)

func (con *Console) mountFleet(g *echo.Group) {
	g.GET(agents.BatchesPath, con.inNamespace(listBatches))
	g.GET(agents.BatchesPath+"/new", con.inNamespace(previewBatch))
	g.POST(agents.BatchesPath, con.inNamespace(startBatch))
	g.GET(agents.BatchesPath+"/:id", con.inNamespace(showBatch))
	g.GET(agents.BatchesPath+"/:id/events", con.inNamespace(streamBatch))
	g.POST(agents.BatchesPath+"/:id/halt", con.inNamespace(haltBatch))
	g.POST("/namespaces/:id/limits", con.signedIn(setRunningLimit))
}

func previewBatch(r *request) error {
	asked := fleet.Request{Action: fleet.Action(r.QueryParam(agents.ActionField)), AgentIDs: r.QueryParams()[agents.AgentField]}
	if r.QueryParam(agents.AllField) == "" {
		return r.renderBatchPreview(asked, nil)
	}
	// From here on the Agents go by ID, so that the batch has just those that were shown.
	page, err := r.app.Agents.List(r.ctx, r.actor, r.namespaceID, r.agentFilter(), db.Range{Limit: fleet.MaxAgents})
	if err != nil {
		return err
	}
	asked.AgentIDs = nil
	for _, a := range page.Items {
		asked.AgentIDs = append(asked.AgentIDs, a.ID)
	}
	if page.Next != "" {
		return r.renderBatchPreview(fleet.Request{Action: asked.Action}, fleet.ErrTooMany)
	}
	return r.renderBatchPreview(asked, nil)
}

func startBatch(r *request) error {
	asked := fleet.Request{
		Action: fleet.Action(r.posted(agents.ActionField)), AgentIDs: r.Request().PostForm[agents.AgentField], Owner: r.posted(agents.NewOwnerField),
	}
	batch, err := r.app.Fleet.Start(r.ctx, r.actor, r.namespaceID, asked)
	switch {
	case isDenial(err):
		return err
	case err != nil:
		return r.renderBatchPreview(asked, err)
	}
	return r.redirect(r.links().Page(agents.BatchesPath + "/" + batch.ID))
}

func (r *request) renderBatchPreview(asked fleet.Request, refusal error) error {
	items, err := r.app.Fleet.Preview(r.ctx, r.actor, r.namespaceID, asked)
	if err := fault.Ignore(err, fault.InvalidRequest); err != nil {
		return err
	}
	if refusal == nil {
		refusal = err
	}
	view := agents.BatchPreviewView{Request: asked, Items: items, Filter: r.agentFilter(), Problems: r.problemsOf(refusal)}
	return screen(r, agents.BatchPreview, view, view.Problems)
}

func showBatch(r *request) error {
	batch, err := r.app.Fleet.Get(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	return screen(r, agents.Batch, batch, nil)
}

func streamBatch(r *request) error {
	if _, err := r.app.Fleet.Get(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.stream(r.id(), 0, func(live *liveRegions) error {
		batch, err := r.app.Fleet.Get(r.ctx, r.actor, r.namespaceID, r.id())
		if err != nil {
			return err
		}
		if err := live.show(agents.BatchID, agents.BatchBody(batch)); err != nil || batch.Status == fleet.Running {
			return err
		}
		return moveOn("")
	})
}

func haltBatch(r *request) error {
	if _, err := r.app.Fleet.Halt(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.stayOr(r.links().Page(agents.BatchesPath + "/" + r.id()))
}

func listBatches(r *request) error {
	listing, place := r.listing(agents.BatchesPath)
	page, err := r.app.Fleet.List(r.ctx, r.actor, r.namespaceID, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	return screen(r, agents.Batches, agents.BatchesView{Listing: listing, Batches: page.Items}, nil)
}
