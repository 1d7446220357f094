package console

import (
	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/harness"
	"berth/templates/agents"
	"berth/templates/ui"
)

func listAgents(r *request) error {
	listing, place := r.listing(string(ui.Agents))
	filter := r.agentFilter()
	page, err := r.app.Agents.List(r.ctx, r.actor, r.namespaceID, filter, place)
	if err != nil {
		return err
	}
	listing.Next, listing.Filters = page.Next, agents.FilterQuery(filter)
	view := agents.ListView{Listing: listing, Filter: filter, Agents: page.Items, MayCreate: r.may(access.Create, access.Agent(r.namespaceID, ""))}
	if view.MayAct, err = r.app.Fleet.MayAct(r.ctx, r.actor, r.namespaceID); err != nil {
		return err
	}
	if view.Drafts, err = r.app.Creations.Unfinished(r.ctx, r.actor, r.namespaceID); err != nil {
		return err
	}
	unused, err := r.app.Configurations.Unused(r.ctx, r.actor, r.namespaceID)
	if err != nil {
		return err
	}
	for _, config := range unused {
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

// agentFilter reads what [agents.FilterQuery] writes.
func (r *request) agentFilter() agent.Filter {
	return agent.Filter{
		Search: r.QueryParam("q"), Status: agent.Status(r.QueryParam("status")), Harness: harness.ID(r.QueryParam("harness")),
		Owner: r.QueryParam("owner"), OlderRuntime: r.QueryParam("runtime") == agents.OlderRuntime, Sort: agent.Sort(r.QueryParam("sort")),
	}.Tidy()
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
	return r.done("Deleted the Configuration", r.links().Agents())
}
