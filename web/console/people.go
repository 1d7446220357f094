package console

import (
	"context"

	"berth/internal/account"
	"berth/templates/people"
	"berth/templates/ui"
)

const peoplePath = string(ui.Installation) + "/people"

func listPeople(r *request) error { return r.renderPeople(nil) }

func invitePerson(r *request) error {
	var (
		invited account.Person
		link    account.Link
	)
	role, scope := r.chosenRole()
	err := r.atomically(func(ctx context.Context) (err error) {
		invited, err = r.app.Accounts.Invite(ctx, r.actor, account.Invitation{Email: r.posted("email"), RoleID: role, NamespaceID: scope.NamespaceID})
		if err == nil {
			link, err = r.app.Accounts.NewLink(ctx, r.actor, invited.ID)
		}
		return err
	})
	if err != nil {
		return r.renderPeople(err)
	}
	// The link can be shown only in this reply, so there is no redirect.
	r.Response().Header().Set("HX-Push-Url", r.personLink(invited.ID))
	return r.renderPerson(invited.ID, link, nil)
}

func showPerson(r *request) error { return r.renderPerson(r.id(), account.Link{}, nil) }

func newPersonLink(r *request) error {
	link, err := r.app.Accounts.NewLink(r.ctx, r.actor, r.id())
	if err != nil {
		return err
	}
	return r.renderPerson(r.id(), link, nil)
}

func givePersonRole(r *request) error {
	person, err := r.app.Accounts.Person(r.ctx, r.actor, r.id())
	if err != nil {
		return err
	}
	granted, err := r.giveChosenRole(r.ctx, person.ID)
	if err != nil {
		return r.renderPerson(person.ID, account.Link{}, err)
	}
	return r.done("Gave the Role “"+granted.RoleName+"”", r.personLink(person.ID))
}

func disablePerson(r *request) error {
	person, err := r.app.Accounts.SetDisabled(r.ctx, r.actor, r.id(), true)
	if err != nil {
		return err
	}
	return r.done("Disabled "+person.Email+". Their sessions and their own API keys have ended", r.personLink(person.ID))
}

func enablePerson(r *request) error {
	person, err := r.app.Accounts.SetDisabled(r.ctx, r.actor, r.id(), false)
	if err != nil {
		return err
	}
	return r.done("Enabled "+person.Email, r.personLink(person.ID))
}

func uninvitePerson(r *request) error {
	if err := r.app.Accounts.Uninvite(r.ctx, r.actor, r.id()); err != nil {
		return err
	}
	return r.done("Withdrew the invitation", r.links().Page(peoplePath))
}

func (r *request) personLink(id string) string { return r.links().Page(peoplePath + "/" + id) }

func (r *request) renderPeople(refusal error) error {
	if isDenial(refusal) {
		return refusal
	}
	listing, place := r.listing(peoplePath)
	page, err := r.app.Accounts.People(r.ctx, r.actor, listing.Search, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view := people.ListView{Listing: listing, People: page.Items, Email: r.posted("email")}
	if view.Choice, err = r.roleChoice(refusal); err != nil {
		return err
	}
	return screen(r, people.List, view, view.Choice.Problems)
}

func (r *request) renderPerson(id string, link account.Link, refusal error) (err error) {
	if isDenial(refusal) {
		return refusal
	}
	view := people.PersonView{LinkExpiresAt: link.ExpiresAt}
	if link.Token != "" {
		view.Link = r.publicURL + WelcomePath(link.Token)
	}
	if view.Person, err = r.app.Accounts.Person(r.ctx, r.actor, id); err != nil {
		return err
	}
	path := peoplePath + "/" + id
	if view.Holdings, err = r.keptHoldings(id, path, refusal); err != nil {
		return err
	}
	if view.Keys, err = r.keys(id, path, answer{}); err != nil {
		return err
	}
	return screen(r, people.Person, view, view.Holdings.Choice.Problems)
}
