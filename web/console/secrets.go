package console

import (
	"cmp"
	"strings"

	"berth/internal/access"
	"berth/internal/secret"
	"berth/templates/secrets"
	"berth/templates/ui"
)

func listSecrets(r *request) error { return r.renderSecrets("", nil) }

func createSecret(r *request) error {
	name := r.posted("name")
	created, err := r.app.Secrets.Create(r.ctx, r.actor, r.namespaceID, secret.Input{Name: strings.TrimSpace(name), Value: r.posted("value")})
	if err != nil {
		return r.renderSecrets(name, err)
	}
	return r.done("Created the Secret “"+created.Name+"”", r.links.Secrets())
}

func showSecret(r *request) error { return r.renderSecret(nil, nil, nil) }

func renameSecret(r *request) error {
	name := r.posted("name")
	if _, err := r.app.Secrets.Update(r.ctx, r.actor, r.namespaceID, r.id(), secret.Patch{Name: new(strings.TrimSpace(name))}); err != nil {
		return r.renderSecret(&name, err, nil)
	}
	return r.done("Saved the name", r.links.Secret(r.id(), ""))
}

func replaceSecret(r *request) error {
	if _, err := r.app.Secrets.Update(r.ctx, r.actor, r.namespaceID, r.id(), secret.Patch{Value: new(r.posted("value"))}); err != nil {
		return r.renderSecret(nil, err, nil)
	}
	return r.done("Replaced the value. Agents that are running with the old one are marked until you deploy them again", r.links.Secret(r.id(), ""))
}

func deleteSecret(r *request) error {
	if err := r.app.Secrets.Delete(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the Secret", r.links.Secrets())
}

func (r *request) renderSecrets(newName string, refusal error) error {
	if isDenial(refusal) {
		return refusal
	}
	listing, place := r.listing(string(ui.Secrets))
	page, err := r.app.Secrets.List(r.ctx, r.actor, r.namespaceID, listing.Search, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view := secrets.ListView{
		Listing: listing, Secrets: page.Items, NewName: newName, Problems: r.problemsOf(refusal),
		MayCreate: r.may(access.Create, access.Secret(r.namespaceID, "")),
	}
	return screen(r, secrets.List, view, view.Problems)
}

func (r *request) renderSecret(typedName *string, refusal, shareRefusal error) (err error) {
	if isDenial(refusal) {
		return refusal
	}
	target := access.Secret(r.namespaceID, r.id())
	view := secrets.SecretView{Problems: r.problemsOf(refusal), MayUpdate: r.may(access.Update, target), MayDelete: r.may(access.Delete, target)}
	if view.Secret, err = r.app.Secrets.Get(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	if view.Uses, err = r.app.Secrets.Uses(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	path := string(ui.Secrets) + "/" + view.Secret.ID
	if view.Holders, err = r.holders(target, path, path+"/access", shareRefusal); err != nil {
		return err
	}
	view.TypedName = *cmp.Or(typedName, &view.Secret.Name)
	return screen(r, secrets.Secret, view, append(view.Problems, view.Holders.Problems...))
}
