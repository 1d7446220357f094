package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/secret"
	"berth/templates/agents"
	"berth/templates/ui"
)

// mountTabs adds the tabs that show and change what an Agent is made of.
func (con *Console) mountTabs(g *echo.Group) {
	g = g.Group("/agents/:id")
	g.GET("/configuration", con.inNamespace(showConfiguration))
	g.POST("/name", con.inNamespace(renameAgent))
	g.POST("/duplicate", con.inNamespace(duplicateAgent))
	g.GET("/plugins", con.inNamespace(showSettings(agents.Plugins)))
	g.GET("/channels", con.inNamespace(showSettings(agents.Channels)))
	g.GET("/authentication", con.inNamespace(showAuthentication))
	g.GET("/workspace", con.inNamespace(operating(showWorkspace)))
	g.POST("/workspace", con.inNamespace(saveFile))
	g.GET("/versions", con.inNamespace(showVersions))
	g.GET("/versions/events", con.inNamespace(streamVersions))
	g.POST("/versions/:version/roll-back", con.inNamespace(rollBackToVersion))
}

func showConfiguration(r *request) error { return r.renderConfiguration(nil, nil) }

func renameAgent(r *request) error {
	name := r.posted("name")
	_, err := r.app.Agents.Update(r.ctx, r.actor, r.namespaceID, r.id(), agent.Patch{Name: new(strings.TrimSpace(name))})
	switch {
	case isDenial(err):
		return err
	case err != nil:
		return r.renderConfiguration(&name, err)
	}
	return r.done("Saved the name", r.links().Agent(r.id(), "/configuration"))
}

func (r *request) renderConfiguration(typedName *string, refusal error) (err error) {
	view := agents.ConfigurationView{Problems: r.problemsOf(refusal)}
	if view.Settings, err = r.settings(); err != nil {
		return r.followDeletion(err)
	}
	secretIDs := view.Saved.SecretBindings.SecretIDs()
	for _, variable := range slices.Sorted(maps.Keys(secretIDs)) {
		binding := agents.Binding{Variable: variable}
		if binding.Secret, err = r.visibleSecret(secretIDs[variable]); err != nil {
			return err
		}
		view.Bindings = append(view.Bindings, binding)
	}
	view.MayDuplicate, view.MaySavePreset = r.may(access.Create, access.Agent(r.namespaceID, "")), r.may(access.Create, access.Preset(r.namespaceID, ""))
	view.TypedName = *cmp.Or(typedName, &view.Agent.Name)
	return screen(r, agents.Configuration, view, view.Problems)
}

func duplicateAgent(r *request) error {
	draftID, err := r.app.Creations.Duplicate(r.ctx, r.actor, r.namespaceID, r.id())
	if err != nil {
		return err
	}
	return r.redirect(r.links().Draft(draftID))
}

func showSettings(tab func(ui.Frame, agents.Settings) templ.Component) handler {
	return func(r *request) error {
		view, err := r.settings()
		if err != nil {
			return r.followDeletion(err)
		}
		return screen(r, tab, view, nil)
	}
}

func showAuthentication(r *request) (err error) {
	var view agents.AuthenticationView
	if view.Settings, err = r.settings(); err != nil {
		return r.followDeletion(err)
	}
	if view.Bound, err = r.credential(view.Saved.HarnessAuth); err != nil {
		return err
	}
	if view.InUse, err = r.credential(view.InEffect().HarnessAuth); err != nil {
		return err
	}
	view.MayReplace = view.Bound.Secret.ID != "" && r.may(access.Update, access.Secret(r.namespaceID, view.Bound.Secret.ID))
	return screen(r, agents.Authentication, view, nil)
}

// settings loads an Agent as it is saved and as it was last deployed, or fails with errLeaving.
func (r *request) settings() (view agents.Settings, err error) {
	if view.Header, err = r.header(); err != nil {
		return view, err
	}
	a := view.Agent
	if view.Saved, err = r.app.Deployments.SnapshotOf(r.ctx, a); err != nil || a.ActiveRevisionID == "" {
		return view, err
	}
	if view.Active, err = r.app.Deployments.Version(r.ctx, r.actor, a.NamespaceID, a.ID, a.ActiveRevisionID); err != nil {
		return view, err
	}
	view.Undeployed, err = r.app.Deployments.Undeployed(r.ctx, a)
	return view, err
}

// credential names what auth is bound to, if the viewer may read that.
func (r *request) credential(auth *agent.HarnessAuth) (c agents.Credential, err error) {
	c.Auth = auth
	if id := auth.CredentialSourceID(); id != "" && r.may(access.Read, access.Source(r.namespaceID, id)) {
		c.Source, err = r.app.Sources.Get(r.ctx, r.actor, r.namespaceID, id)
		return c, err
	}
	c.Secret, err = r.visibleSecret(auth.SecretID())
	return c, err
}

// visibleSecret returns the zero Secret for one that the viewer may not read.
func (r *request) visibleSecret(id string) (secret.Secret, error) {
	if id == "" || !r.may(access.Read, access.Secret(r.namespaceID, id)) {
		return secret.Secret{}, nil
	}
	return r.app.Secrets.Get(r.ctx, r.actor, r.namespaceID, id)
}
