package console

import (
	"berth/internal/access"
	"berth/templates/agents"
	"berth/templates/sharing"
	"berth/templates/ui"
)

func showAccess(r *request) error { return r.renderAccess(nil) }

func giveAccess(r *request) error {
	return r.share(r.home(), r.links().InHome(ui.TabAccess.Path), r.renderAccess)
}

func showAgentAccess(r *request) error { return r.renderAgentAccess(nil) }

func shareAgent(r *request) error {
	return r.share(access.Agent(r.namespaceID, r.id()), r.links().Agent(r.id(), "/access"), r.renderAgentAccess)
}

func shareSecret(r *request) error {
	return r.share(access.Secret(r.namespaceID, r.id()), r.links().Secret(r.id(), ""), func(refusal error) error {
		return r.renderSecret(nil, nil, refusal)
	})
}

func revokeBinding(r *request) error {
	revoked, err := r.app.IAM.Revoke(r.ctx, r.actor, r.home(), r.id())
	if err != nil {
		return err
	}
	next := r.back()
	if revoked.SubjectID == r.actor.ID && !r.may(access.Read, revoked.Scope()) {
		next = r.links().In("").Agents()
	}
	return r.done("Took the Role “"+revoked.RoleName+"” from "+revoked.SubjectName, next)
}

// share gives the posted Role on target, and shows page or else the refusal.
func (r *request) share(target access.Resource, page string, refuse func(error) error) error {
	granted, err := r.app.IAM.Grant(r.ctx, r.actor, target, r.posted("subjectId"), access.Role(r.posted("roleId")))
	switch {
	case isDenial(err):
		return err
	case err != nil:
		return refuse(err)
	}
	return r.done("Gave the Role “"+granted.RoleName+"” to "+granted.SubjectName, page)
}

func (r *request) renderAccess(refusal error) error {
	path := r.links().HomePath(ui.TabAccess.Path)
	view, err := r.holders(r.home(), path, path, refusal)
	if err != nil {
		return err
	}
	return screen(r, sharing.Home, view, view.Problems)
}

func (r *request) renderAgentAccess(refusal error) (err error) {
	var view agents.AccessView
	if view.Header, err = r.header(); err != nil {
		return r.followDeletion(err)
	}
	path := "/agents/" + view.Agent.ID + "/access"
	if view.Holders, err = r.holders(access.Agent(r.namespaceID, r.id()), path, path, refusal); err != nil {
		return err
	}
	return screen(r, agents.Access, view, view.Holders.Problems)
}

// holders loads who can use target, for the page at path, whose form posts to action.
func (r *request) holders(target access.Resource, path, action string, refusal error) (sharing.Holders, error) {
	listing, place := r.listing(path)
	page, err := r.app.IAM.Holders(r.ctx, r.actor, target, place)
	listing.Next = page.Next
	view := sharing.Holders{
		Listing: listing, Target: target, Items: page.Items, Action: r.links().Page(action),
		Who: r.posted("subjectId"), Role: r.posted("roleId"), Problems: r.problemsOf(refusal),
	}
	if err != nil || !r.may(access.Administer, target) {
		return view, err
	}
	offer, err := r.app.IAM.Offer(r.ctx, r.actor, target)
	view.Offer = &offer
	return view, err
}
