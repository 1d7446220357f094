package console

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/secret"
	"berth/templates/sources"
	"berth/templates/ui"
)

// mountSources adds the routes about Credential Sources and what is spent through them.
func (con *Console) mountSources(g *echo.Group) {
	g.POST("/agents/:id/budget", con.inNamespace(budgetAgent))
	g.POST("/namespaces/:id/budget", con.signedIn(budgetNamespace))

	g = g.Group(string(ui.Sources))
	g.GET("", con.inNamespace(listSources))
	g.POST("", con.inNamespace(createSource))
	g.GET("/:id", con.inNamespace(showSource))
	g.POST("/:id/name", con.inNamespace(renameSource))
	g.POST("/:id/access", con.inNamespace(shareSource))
	g.POST("/:id/delete", con.inNamespace(deleteSource))
}

func listSources(r *request) error { return r.renderSources(sources.Typed{}, nil) }

func createSource(r *request) error {
	typed := sources.Typed{Name: r.posted("name"), Type: r.posted("type"), BaseURL: r.posted("baseUrl"), Secret: r.posted("secret")}
	in := credential.Input{Name: strings.TrimSpace(typed.Name), Type: credential.Type(typed.Type)}
	if in.Type.HasAddress() {
		in.Config.BaseURL = typed.BaseURL
	}
	secretID, err := r.secretCalled(strings.TrimSpace(typed.Secret))
	if err != nil {
		return r.renderSources(typed, err)
	}
	if secretID != "" {
		in.Secrets = in.Type.Holding(secret.RefTo(r.namespaceID, secretID))
	}
	created, err := r.app.Sources.Create(r.ctx, r.actor, r.namespaceID, in)
	if err != nil {
		return r.renderSources(typed, fault.Move(err, sourceField))
	}
	return r.done("Created the Credential Source “"+created.Name+"”", r.links().Source(created.ID, ""))
}

func sourceField(path string) string {
	switch {
	case path == credential.AddressPath:
		return "/baseUrl"
	case strings.HasPrefix(path, credential.SecretsPath):
		return "/secret"
	}
	return path
}

// secretCalled returns the ID of the Secret with a typed name or ID.
func (r *request) secretCalled(typed string) (id string, err error) {
	if typed == "" || naming.IsID("sec", typed) {
		return typed, nil
	}
	for place := (db.Range{Limit: db.MaxLimit}); ; {
		page, err := r.app.Secrets.List(r.ctx, r.actor, r.namespaceID, typed, place)
		if err != nil {
			return "", err
		}
		for _, found := range page.Items {
			if naming.Key(found.Name) == naming.Key(typed) {
				return found.ID, nil
			}
		}
		if place.Cursor = page.Next; page.Next == "" {
			return "", fault.Invalid("/secret", "No Secret here has that name. Choose one from the list, or create it under Secrets first")
		}
	}
}

func showSource(r *request) error { return r.renderSource(nil, nil, nil) }

func renameSource(r *request) error {
	name := r.posted("name")
	if _, err := r.app.Sources.Update(r.ctx, r.actor, r.namespaceID, r.id(), credential.Patch{Name: new(strings.TrimSpace(name))}); err != nil {
		return r.renderSource(&name, err, nil)
	}
	return r.done("Saved the name", r.links().Source(r.id(), ""))
}

func shareSource(r *request) error {
	return r.share(access.Source(r.namespaceID, r.id()), r.links().Source(r.id(), ""), func(refusal error) error {
		return r.renderSource(nil, nil, refusal)
	})
}

func deleteSource(r *request) error {
	if err := r.app.Sources.Delete(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the Credential Source", r.links().Sources())
}

func (r *request) renderSources(typed sources.Typed, refusal error) error {
	if isDenial(refusal) {
		return refusal
	}
	listing, place := r.listing(string(ui.Sources))
	page, err := r.app.Sources.List(r.ctx, r.actor, r.namespaceID, listing.Search, place)
	if err != nil {
		return err
	}
	usable, err := r.app.Secrets.ListUsable(r.ctx, r.actor, r.namespaceID, "", db.Range{Limit: db.MaxLimit})
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view := sources.ListView{Listing: listing, Sources: page.Items, Secrets: usable.Items, Typed: typed, Problems: r.problemsOf(refusal)}
	return screen(r, sources.List, view, view.Problems)
}

func (r *request) renderSource(typedName *string, refusal, shareRefusal error) (err error) {
	if isDenial(refusal) {
		return refusal
	}
	target := access.Source(r.namespaceID, r.id())
	view := sources.SourceView{Problems: r.problemsOf(refusal), MayUpdate: r.may(access.Update, target), MayDelete: r.may(access.Delete, target)}
	if view.Source, err = r.app.Sources.Get(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	if view.Uses, err = r.app.Sources.Uses(r.ctx, r.actor, r.namespaceID, r.id(), usesShown); err != nil {
		return err
	}
	if id := view.Source.SecretID(); id != "" && r.may(access.Read, access.Secret(r.namespaceID, id)) {
		if view.Secret, err = r.app.Secrets.Get(r.ctx, r.actor, r.namespaceID, id); err != nil {
			return err
		}
	}
	path := string(ui.Sources) + "/" + view.Source.ID
	if view.Holders, err = r.holders(target, path, path+"/access", shareRefusal); err != nil {
		return err
	}
	view.TypedName = *cmp.Or(typedName, &view.Source.Name)
	return screen(r, sources.Source, view, append(view.Problems, view.Holders.Problems...))
}
