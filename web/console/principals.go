package console

import (
	"context"
	"strings"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/iam"
	"berth/templates/sharing"
)

// principalPages are the handlers for service principals, or for groups.
type principalPages struct{ kind access.PrincipalKind }

func (p principalPages) list(r *request) error { return p.renderList(r, nil) }

// add makes the principal together with its first Role, or neither.
func (p principalPages) add(r *request) error {
	var added access.Principal
	name := strings.TrimSpace(r.posted("name"))
	err := r.atomically(func(ctx context.Context) (err error) {
		if p.kind == access.Group {
			added, err = r.app.IAM.AddGroup(ctx, r.actor, name)
		} else {
			added, err = r.app.IAM.AddServicePrincipal(ctx, r.actor, r.home(), iam.PrincipalInput{Name: &name})
		}
		if err == nil {
			_, err = r.giveChosenRole(ctx, added.ID)
		}
		return err
	})
	if err != nil {
		return p.renderList(r, err)
	}
	return r.done("Added the "+sharing.NounOf(p.kind)+" “"+added.Name+"”", r.links().Page(p.listPath(r)+"/"+added.ID))
}

func (p principalPages) show(r *request) error { return p.render(r, answer{}) }

func (p principalPages) giveRole(r *request) error {
	principal, err := r.app.IAM.Principal(r.ctx, r.actor, r.home(), p.kind, r.id())
	if err != nil {
		return err
	}
	granted, err := r.giveChosenRole(r.ctx, principal.ID)
	if err != nil {
		return p.render(r, answer{roleRefusal: err})
	}
	return r.done("Gave the Role “"+granted.RoleName+"”", r.links().Page(p.listPath(r)+"/"+principal.ID))
}

func (p principalPages) issueKey(r *request) error {
	principal, err := r.app.IAM.Principal(r.ctx, r.actor, r.home(), p.kind, r.id())
	if err != nil {
		return err
	}
	issued, err := r.app.Accounts.IssueServiceKey(r.ctx, r.actor, principal.ID, r.postedKey())
	return p.render(r, answer{issued: issued, keyRefusal: err})
}

func (p principalPages) remove(r *request) error {
	if err := r.app.IAM.RemovePrincipal(r.ctx, r.actor, r.home(), p.kind, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the "+sharing.NounOf(p.kind), r.links().Page(p.listPath(r)))
}

func (p principalPages) listPath(r *request) string {
	return r.links().HomePath(sharing.TabOf(p.kind).Path)
}

func (p principalPages) renderList(r *request, refusal error) error {
	if isDenial(refusal) {
		return refusal
	}
	listing, place := r.listing(p.listPath(r))
	page, err := r.app.IAM.Principals(r.ctx, r.actor, r.home(), p.kind, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view := sharing.PrincipalsView{Listing: listing, Kind: p.kind, Principals: page.Items, NewName: r.posted("name")}
	if view.Choice, err = r.roleChoice(refusal); err != nil {
		return err
	}
	return screen(r, sharing.Principals, view, view.Choice.Problems)
}

func (p principalPages) render(r *request, a answer) (err error) {
	if err := a.denial(); err != nil {
		return err
	}
	var view sharing.PrincipalView
	if view.Principal, err = r.app.IAM.Principal(r.ctx, r.actor, r.home(), p.kind, r.id()); err != nil {
		return err
	}
	id, path := view.Principal.ID, p.listPath(r)+"/"+view.Principal.ID
	if view.Holdings, err = r.keptHoldings(id, path, a.roleRefusal); err != nil {
		return err
	}
	if p.kind == access.Group {
		var members db.Page[access.Principal]
		members, err = r.app.IAM.Members(r.ctx, r.actor, id, db.Range{Limit: db.MaxLimit})
		view.Members = members.Items
	} else {
		view.Keys, err = r.keys(id, path, a)
		view.Keys.MayIssue = true
	}
	if err != nil {
		return err
	}
	return screen(r, sharing.Principal, view, append(view.Holdings.Choice.Problems, view.Keys.Problems...))
}
