package console

import (
	"errors"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/templates/agents"
)

// unsavedRevision is the ?revision= of an Agent as it is saved, before any deploy.
const unsavedRevision = "draft"

// errLeaving means that an Agent's page has given way to its deletion's.
var errLeaving = errors.New("the Agent is being deleted")

func showOverview(r *request) error { return r.renderOverview(nil) }

func (r *request) renderOverview(budgetRefusal error) error {
	view, err := r.overview()
	if err != nil {
		return r.followDeletion(err)
	}
	if view.Usage, err = r.usage(access.Agent(r.namespaceID, r.id()), r.links.Agent(r.id(), "/budget"), budgetRefusal); err != nil {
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

func streamHeader(r *request) error {
	return r.streamAgent(0, func(live *liveRegions) error {
		header, err := r.header()
		if err != nil {
			return err
		}
		return live.showHeader(header)
	})
}

func deployAgent(r *request) error {
	version, err := r.app.Deployments.Deploy(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	return r.redirect(r.links.Agent(r.id(), "", "revision", version.ID))
}

func stopAgent(r *request) error {
	if _, err := r.app.Deployments.Stop(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.stayOr(r.links.Agent(r.id(), ""))
}

func checkModel(r *request) error {
	version, err := r.app.Deployments.CheckModel(r.ctx, r.actor, r.namespaceID, r.id())
	switch {
	case err != nil:
		return err
	case len(version.Warnings) > 0:
		return fault.New(fault.ResourceConflict, "The model still does not answer. %s", version.Warnings[0].Message)
	}
	return r.done("The model answered", r.links.Agent(r.id(), ""))
}

// editAgent opens the Agent in the form, with Deploy now ticked or not.
func editAgent(deployNow bool) handler {
	return func(r *request) error {
		draftID, err := r.app.Creations.Edit(r.ctx, r.actor, r.namespaceID, r.id(), deployNow)
		if err != nil {
			return err
		}
		return r.redirect(r.links.Draft(draftID))
	}
}

func rollBackAgent(r *request) error {
	draftID, err := r.app.Creations.RollBack(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	return r.redirect(r.links.Agent(r.id(), "/deletion", "draft", draftID))
}

// header loads the top of an Agent's page, or fails with errLeaving.
func (r *request) header() (agents.Header, error) {
	a, err := r.app.Agents.Get(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil || a.Lifecycle == agent.BeingDeleted {
		if _, statusErr := r.app.Deletions.Status(r.ctx, r.actor, r.namespaceID, r.id()); statusErr == nil {
			return agents.Header{}, errLeaving
		}
	}
	target := access.Agent(r.namespaceID, r.id())
	return agents.Header{
		Agent:     a,
		MayDeploy: r.may(access.Deploy, target), MayOperate: r.may(access.Operate, target),
		MayUpdate: r.may(access.Update, target), MayDelete: r.may(access.Delete, target),
		BrowserChat: r.app.BrowserChats.Works(r.ctx, a),
	}, err
}

// operating refuses someone who may not operate the Agent before a page says
// whether it exists, or a stream opens. A deletion can still be followed.
func operating(next handler) handler {
	return func(r *request) error {
		target := access.Agent(r.namespaceID, r.id())
		if r.may(access.Operate, target) {
			return next(r)
		}
		if _, err := r.header(); errors.Is(err, errLeaving) {
			return next(r)
		}
		return r.app.Access.Require(r.ctx, r.actor, access.Operate, target)
	}
}

func (r *request) followDeletion(err error) error {
	if errors.Is(err, errLeaving) {
		return r.redirect(r.links.Agent(r.id(), "/deletion"))
	}
	return err
}

func (r *request) overview() (view agents.OverviewView, err error) {
	if view.Header, err = r.header(); err != nil {
		return view, err
	}
	a := view.Agent
	view.Revision = r.QueryParam("revision")
	if view.Version, err = r.versionToShow(a, view.Revision); err != nil {
		return view, err
	}
	if view.Undeployed, err = r.app.Deployments.Undeployed(r.ctx, a); err != nil {
		return view, err
	}
	config, err := r.app.Configurations.Find(r.ctx, a.NamespaceID, a.ConfigurationID)
	if err != nil {
		return view, err
	}
	// An Agent saved through the API may have no model yet; the page says so.
	view.Target, _ = configuration.Model(config.Values)
	if id := a.HarnessAuth.SecretID(); id != "" && r.may(access.Read, access.Secret(a.NamespaceID, id)) {
		view.Key, err = r.app.Secrets.Get(r.ctx, r.actor, a.NamespaceID, id)
	}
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
