package console

import (
	"berth/internal/access"
	"berth/internal/db"
	"berth/templates/agents"
	"berth/templates/ui"
)

func listAgents(r *request) error {
	listing, place := r.listing(string(ui.Agents))
	page, err := r.app.Agents.List(r.ctx, r.actor, r.namespaceID, listing.Search, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view := agents.ListView{Listing: listing, Agents: page.Items, MayCreate: r.may(access.Create, access.Agent(r.namespaceID, ""))}
	if view.Drafts, err = r.app.Creations.Unfinished(r.ctx, r.actor, r.namespaceID); err != nil {
		return err
	}
	unused, err := r.app.Configurations.List(r.ctx, r.actor, r.namespaceID, true, db.Range{})
	if err != nil {
		return err
	}
	for _, config := range unused.Items {
		if r.may(access.Delete, access.Configuration(r.namespaceID, config.ID)) {
			view.Unused = append(view.Unused, config)
		}
	}
	if r.app.Legacy.Dir != "" && r.may(access.Administer, access.Installation()) {
		if view.HandRun, err = r.app.Legacy.Get(r.ctx, r.actor); err != nil {
			return err
		}
	}
	return screen(r, agents.List, view, nil)
}

func discardDraft(r *request) error {
	if err := r.app.Creations.Discard(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Discarded the draft", r.back())
}

func deleteConfiguration(r *request) error {
	if err := r.app.Configurations.Delete(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the Configuration", r.links.Agents())
}
