package console

import (
	"cmp"
	"errors"
	"net/url"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/fault"
	"berth/templates/agents"
)

// errLeaving means that an Agent's page has given way to its deletion's.
var errLeaving = errors.New("the Agent is being deleted")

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
	if r.QueryParam("back") != "" {
		return r.done("Began the deploy", r.back())
	}
	return r.redirect(r.links().Agent(r.id(), "", "revision", version.ID))
}

func stopAgent(r *request) error {
	if _, err := r.app.Deployments.Stop(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.stayOr(r.links().Agent(r.id(), ""))
}

func checkModel(r *request) error {
	version, err := r.app.Deployments.CheckModel(r.ctx, r.actor, r.namespaceID, r.id())
	switch {
	case err != nil:
		return err
	case len(version.Warnings) > 0:
		return fault.New(fault.ResourceConflict, "The model still does not answer. %s", version.Warnings[0].Message)
	}
	return r.done("The model answered", r.links().Agent(r.id(), ""))
}

// editAgent opens the Agent in the form, with Deploy now ticked or not.
func editAgent(deployNow bool) handler {
	return func(r *request) error {
		draftID, err := r.app.Creations.Edit(r.ctx, r.actor, r.namespaceID, r.id(), deployNow)
		if err != nil {
			return err
		}
		if section := r.QueryParam("section"); section != "" {
			return r.redirect(r.links().Draft(draftID) + "#" + url.PathEscape(section))
		}
		return r.redirect(r.links().Draft(draftID))
	}
}

func rollBackAgent(r *request) error {
	draftID, err := r.app.Creations.RollBack(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	return r.redirect(r.links().Agent(r.id(), "/deletion", "draft", draftID))
}

// header loads the top of an Agent's page, or fails with errLeaving.
func (r *request) header() (agents.Header, error) {
	// The deletion is asked first: its Owner can still follow it when reading the Agent would be refused.
	if _, err := r.app.Deletions.Status(r.ctx, r.actor, r.namespaceID, r.id()); !fault.Is(err, fault.NotFound) {
		return agents.Header{}, cmp.Or(err, errLeaving)
	}
	a, err := r.app.Agents.Get(r.ctx, r.actor, r.namespaceID, r.id())
	if a.Lifecycle == agent.BeingDeleted {
		return agents.Header{}, errLeaving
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
		switch _, err := r.header(); {
		case errors.Is(err, errLeaving):
			return next(r)
		case fault.Is(err, fault.Forbidden):
			return err // It is in the audit trail already.
		}
		return r.app.Access.Require(r.ctx, r.actor, access.Operate, target)
	}
}

func (r *request) followDeletion(err error) error {
	if errors.Is(err, errLeaving) {
		return r.redirect(r.links().Agent(r.id(), "/deletion"))
	}
	return err
}
