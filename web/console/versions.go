package console

import (
	"cmp"
	"errors"

	"berth/internal/deployment"
	"berth/templates/agents"
)

func showVersions(r *request) error {
	view, err := r.versions()
	if err != nil {
		return r.followDeletion(err)
	}
	from, to := view.LatestChange()
	if view.From, err = r.side(view.Settings, cmp.Or(r.QueryParam("from"), from)); err != nil {
		return err
	}
	if view.To, err = r.side(view.Settings, cmp.Or(r.QueryParam("to"), to)); err != nil {
		return err
	}
	return screen(r, agents.Versions, view, nil)
}

func streamVersions(r *request) error {
	return r.streamAgent(0, func(live *liveRegions) error {
		view, err := r.versions()
		if err != nil {
			return err
		}
		return errors.Join(live.showHeader(view.Header), live.show(agents.VersionsID, agents.VersionList(view)))
	})
}

func rollBackToVersion(r *request) error {
	version, err := r.app.Deployments.RollBack(r.ctx, r.actor, r.namespaceID, r.id(), r.Param("version"))
	if err != nil {
		return err
	}
	return r.redirect(r.links().Agent(r.id(), "", "revision", version.ID))
}

func (r *request) versions() (view agents.VersionsView, err error) {
	if view.Settings, err = r.settings(); err != nil {
		return view, err
	}
	listing, place := r.listing("/agents/" + view.Agent.ID + "/versions")
	page, err := r.app.Deployments.Versions(r.ctx, r.actor, r.namespaceID, r.id(), place)
	listing.Next = page.Next
	view.Listing, view.Items = listing, page.Items
	return view, err
}

// side returns one half of a comparison: a version, or the Agent as it is saved.
func (r *request) side(settings agents.Settings, id string) (deployment.Version, error) {
	if id == agents.SavedRevision {
		return deployment.Version{ID: id, Snapshot: settings.Saved}, nil
	}
	return r.app.Deployments.Version(r.ctx, r.actor, r.namespaceID, r.id(), id)
}
