package console

import (
	"berth/internal/access"
	"berth/internal/deletion"
	"berth/templates/agents"
)

func deleteAgent(r *request) error {
	if _, err := r.app.Deletions.Request(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.redirect(r.links.Agent(r.id(), "/deletion", "draft", r.QueryParam("draft")))
}

func showDeletion(r *request) error {
	view, err := r.deletion()
	if err != nil {
		return err
	}
	if view.State == deletion.Deleted && view.DraftID != "" {
		return r.done("Removed “"+view.Name+"”. Its settings are below, and its name is free", r.links.Draft(view.DraftID))
	}
	return screen(r, agents.Deletion, view, nil)
}

func streamDeletion(r *request) error {
	return r.streamAgent(0, func(live *liveRegions) error {
		view, err := r.deletion()
		switch {
		case err != nil:
			return err
		case view.State == deletion.Deleted && view.DraftID != "":
			return moveOn(r.links.Agent(r.id(), "/deletion", "draft", view.DraftID))
		}
		return live.show(agents.DeletionID, agents.DeletionBody(view))
	})
}

// deletion loads a deletion's page. The draft, if any, is the form that a roll
// back reopens once the name is free.
func (r *request) deletion() (agents.DeletionView, error) {
	record, err := r.app.Deletions.Status(r.ctx, r.actor, r.namespaceID, r.id())
	return agents.DeletionView{
		Deletion: record, DraftID: r.QueryParam("draft"),
		MayRetry: r.may(access.Delete, access.Agent(r.namespaceID, r.id())),
	}, err
}
