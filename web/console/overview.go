package console

import (
	"errors"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/templates/agents"
)

// unsavedRevision is the ?revision= of an Agent as it is saved, before any deploy.
const unsavedRevision = agents.SavedRevision

func showOverview(r *request) error { return r.renderOverview(nil) }

func (r *request) renderOverview(budgetRefusal error) error {
	view, err := r.overview()
	if err != nil {
		return r.followDeletion(err)
	}
	if view.Usage, err = r.usage(access.Agent(r.namespaceID, r.id()), r.links().Agent(r.id(), "/budget"), budgetRefusal); err != nil {
		return err
	}
	return screen(r, agents.Overview, view, view.Usage.Problems)
}

func streamOverview(r *request) error {
	return r.streamAgent(0, func(live *liveRegions) error {
		view, err := r.overview()
		if err != nil {
			return err
		}
		return errors.Join(live.showHeader(view.Header), live.show(agents.OverviewID, agents.OverviewBody(view)))
	})
}

func (r *request) overview() (view agents.OverviewView, err error) {
	if view.Settings, err = r.settings(); err != nil {
		return view, err
	}
	view.Revision = r.QueryParam("revision")
	if view.Version, err = r.versionToShow(view.Agent, view.Revision); err != nil {
		return view, err
	}
	if view.Credential, err = r.credential(view.InEffect().HarnessAuth); err != nil {
		return view, err
	}
	if view.Limits, err = r.app.Fleet.AgentLimits(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return view, err
	}
	view.Changes, err = r.app.Trail.Recent(r.ctx, r.actor, view.Agent)
	return view, err
}

// versionToShow returns the version that the URL names, or else the latest. It
// is the zero Version before the first deploy.
func (r *request) versionToShow(a agent.Agent, revision string) (deployment.Version, error) {
	if revision != "" && revision != unsavedRevision {
		return r.app.Deployments.Version(r.ctx, r.actor, a.NamespaceID, a.ID, revision)
	}
	latest, err := r.app.Deployments.Versions(r.ctx, r.actor, a.NamespaceID, a.ID, db.Range{Limit: 1})
	if len(latest.Items) == 0 {
		return deployment.Version{}, err
	}
	return latest.Items[0], err
}
