package console

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/mcpserver"
	"berth/internal/secret"
	"berth/templates/servers"
	"berth/templates/ui"
)

// mountServers adds the routes about MCP servers.
func (con *Console) mountServers(g *echo.Group) {
	g = g.Group(string(ui.Servers))
	g.GET("", con.inNamespace(listServers))
	g.POST("", con.inNamespace(createServer))
	g.GET("/:id", con.inNamespace(showServer))
	g.GET("/:id/tools", con.inNamespace(showServerTools))
	g.POST("/:id", con.inNamespace(updateServer))
	g.POST("/:id/delete", con.inNamespace(deleteServer))
}

func listServers(r *request) error { return r.renderServers(nil) }

func createServer(r *request) error {
	in, err := r.serverInput()
	if err != nil {
		return r.renderServers(err)
	}
	created, err := r.app.Servers.Create(r.ctx, r.actor, r.namespaceID, in)
	if err != nil {
		return r.renderServers(err)
	}
	return r.done("Registered the MCP server “"+created.Name+"”", servers.Link(r.links(), created.ID, ""))
}

func showServer(r *request) error { return r.renderServer(nil, nil) }

func showServerTools(r *request) error {
	listed, err := r.app.Servers.Tools(r.ctx, r.actor, r.namespaceID, r.id())
	if isDenial(err) {
		return err
	}
	// The fields that a failure names are out of sight, in the dialog.
	problems := r.problemsOf(fault.Move(err, func(string) string { return "" }))
	return r.renderServer(&servers.Tools{Listed: listed, Problems: problems}, nil)
}

func updateServer(r *request) error {
	in, err := r.serverInput()
	if err == nil {
		patch := mcpserver.Patch{Name: &in.Name, Description: &in.Description, URL: &in.URL, SecretRef: &in.SecretRef}
		_, err = r.app.Servers.Update(r.ctx, r.actor, r.namespaceID, r.id(), patch)
	}
	if err != nil {
		return r.renderServer(nil, err)
	}
	return r.done("Saved the MCP server", servers.Link(r.links(), r.id(), ""))
}

func deleteServer(r *request) error {
	if err := r.app.Servers.Delete(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the MCP server", r.links().Page(string(ui.Servers)))
}

func (r *request) serverInput() (mcpserver.Input, error) {
	trimmed := func(name string) string { return strings.TrimSpace(r.posted(name)) }
	in := mcpserver.Input{Name: trimmed("name"), Description: trimmed("description"), URL: trimmed("url")}
	secretID, err := r.secretCalled(trimmed("secret"))
	if secretID != "" {
		in.SecretRef = new(secret.RefTo(r.namespaceID, secretID))
	}
	return in, err
}

// serverForm is the form as it was posted if that was refused, and otherwise as it is saved.
func (r *request) serverForm(saved servers.Form, refusal error) (servers.Form, error) {
	form := saved
	if refusal != nil {
		form = servers.Form{Name: r.posted("name"), URL: r.posted("url"), Secret: r.posted("secret"), Description: r.posted("description")}
		form.Problems = r.problemsOf(fault.Move(refusal, serverField))
	}
	usable, err := r.app.Secrets.ListUsable(r.ctx, r.actor, r.namespaceID, "", db.Range{Limit: db.MaxLimit})
	form.Secrets = usable.Items
	return form, err
}

func serverField(path string) string {
	if strings.HasPrefix(path, mcpserver.SecretPath) {
		return "/secret"
	}
	return path
}

// deniesServer leaves out a denial about the Secret, which choosing another can mend.
func deniesServer(refusal error) bool {
	return isDenial(refusal) && fault.From(refusal).Problems()[0].Path != mcpserver.SecretPath
}

func (r *request) renderServers(refusal error) error {
	if deniesServer(refusal) {
		return refusal
	}
	listing, place := r.listing(string(ui.Servers))
	page, err := r.app.Servers.List(r.ctx, r.actor, r.namespaceID, listing.Search, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view := servers.ListView{Listing: listing, Servers: page.Items}
	if view.Form, err = r.serverForm(servers.Form{}, refusal); err != nil {
		return err
	}
	return screen(r, servers.List, view, view.Form.Problems)
}

func (r *request) renderServer(tools *servers.Tools, refusal error) error {
	if deniesServer(refusal) {
		return refusal
	}
	server, err := r.app.Servers.Get(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	target, token := access.Server(r.namespaceID, server.ID), access.Secret(r.namespaceID, server.SecretID)
	view := servers.ServerView{
		Server: server, Tools: tools, MayListTools: token.ID == "" || r.may(access.Operate, token),
		MayUpdate: r.may(access.Update, target), MayDelete: r.may(access.Delete, target),
	}
	if view.Uses, err = r.app.Servers.Uses(r.ctx, r.actor, r.namespaceID, server.ID, usesShown); err != nil {
		return err
	}
	if token.ID != "" && r.may(access.Read, token) {
		if view.Secret, err = r.app.Secrets.Get(r.ctx, r.actor, r.namespaceID, token.ID); err != nil {
			return err
		}
	}
	saved := servers.Form{Name: server.Name, URL: server.URL, Secret: cmp.Or(view.Secret.Name, token.ID), Description: server.Description}
	if view.Form, err = r.serverForm(saved, refusal); err != nil {
		return err
	}
	return screen(r, servers.Server, view, view.Form.Problems)
}
