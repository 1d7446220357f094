package console

import (
	"cmp"
	"strings"

	"berth/internal/access"
	"berth/templates/namespaces"
	"berth/templates/ui"
)

func listNamespaces(r *request) error { return r.renderNamespaces("", nil) }

func createNamespace(r *request) error {
	name := r.posted("name")
	created, err := r.app.Namespaces.Create(r.ctx, r.actor, strings.TrimSpace(name))
	if err != nil {
		return r.renderNamespaces(name, err)
	}
	return r.done("Created the Namespace “"+created.Name+"”", r.links().In(created.ID).Agents())
}

func showNamespace(r *request) error { return r.renderNamespace(nil, nil, nil) }

func renameNamespace(r *request) error {
	name := r.posted("name")
	if _, err := r.app.Namespaces.Rename(r.ctx, r.actor, r.id(), strings.TrimSpace(name)); err != nil {
		return r.renderNamespace(&name, err, nil)
	}
	return r.done("Saved the name", r.links().Namespace(r.id(), ""))
}

func setKeyPolicy(r *request) error {
	if _, err := r.app.Namespaces.RequireGateway(r.ctx, r.actor, r.id(), r.posted("requiresGateway") != ""); err != nil {
		return err
	}
	return r.done("Saved the key policy", r.links().Namespace(r.id(), ""))
}

func deleteNamespace(r *request) error {
	if err := r.app.Namespaces.Delete(r.ctx, r.actor, r.id()); err != nil {
		return err
	}
	if r.namespaceID == r.id() {
		r.namespaceID = ""
	}
	return r.done("Deleted the Namespace", r.links().Namespaces())
}

func (r *request) renderNamespaces(newName string, refusal error) error {
	if isDenial(refusal) {
		return refusal
	}
	listing, place := r.listing(string(ui.Namespaces))
	page, err := r.app.Namespaces.List(r.ctx, r.actor, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view := namespaces.ListView{
		Listing: listing, Namespaces: page.Items, NewName: newName, Problems: r.problemsOf(refusal),
		MayCreate: r.may(access.Create, access.Namespace("")),
	}
	return screen(r, namespaces.List, view, view.Problems)
}

func (r *request) renderNamespace(typedName *string, refusal, budgetRefusal error) (err error) {
	if isDenial(refusal) {
		return refusal
	}
	target := access.Namespace(r.id())
	view := namespaces.SettingsView{
		Problems:  r.problemsOf(refusal),
		MayUpdate: r.may(access.Update, target), MayDelete: r.may(access.Delete, target), MayAdminister: r.may(access.Administer, target),
	}
	if view.Namespace, err = r.app.Namespaces.Get(r.ctx, r.actor, r.id()); err != nil {
		return err
	}
	if view.Usage, err = r.usage(target, r.links().Namespace(r.id(), "/budget"), budgetRefusal); err != nil {
		return err
	}
	if view.Limits, err = r.limits(); err != nil {
		return err
	}
	view.TypedName = *cmp.Or(typedName, &view.Namespace.Name)
	return screen(r, namespaces.Settings, view, append(view.Problems, view.Usage.Problems...))
}
