// Package console serves the pages. A handler parses a request, calls one
// operation, and then renders or redirects; the rules are all in the operations.
package console

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"berth/internal/app"
	"berth/static"
	"berth/web/session"
)

// Path is where the console is served, beneath the public URL's own path.
const Path = "/console"

// Console is the set of page handlers.
type Console struct {
	app      *app.App
	sessions *session.Store
	// prefix is the public URL's path, and root the console's.
	prefix, root string
	publicURL    string
}

// New returns the console of a, served beneath publicURL.
func New(a *app.App, sessions *session.Store, publicURL *url.URL) *Console {
	return &Console{app: a, sessions: sessions, prefix: publicURL.Path, root: publicURL.Path + Path, publicURL: publicURL.String()}
}

// Serves reports whether a request is for the console.
func (con *Console) Serves(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path+"/", con.root+"/")
}

// Mount adds the console's routes. Only those wrapped in public need no session.
func (con *Console) Mount(e *echo.Echo) {
	for _, entrance := range []string{con.prefix, con.prefix + "/", con.root, con.root + "/"} {
		e.GET(entrance, con.public(home))
	}
	g := e.Group(con.root)
	g.GET("/static/:version/*", asset)
	g.GET("/sign-in", con.public(showSignIn))
	g.POST("/sign-in", con.public(signIn))
	g.GET(ssoPath, con.public(beginSSO))
	g.GET(callbackPath, con.public(finishSSO))
	g.POST("/sign-in/resume", con.public(resumeForm))
	g.GET("/welcome/:token", con.public(showWelcome))
	g.POST("/welcome/:token", con.public(redeemLink))
	g.POST("/sign-out", con.signedIn(signOut))

	g.GET("/agents", con.inNamespace(listAgents), con.reading)
	g.GET("/agents/new", con.inNamespace(showForm), con.reading)
	g.POST("/agents/new", con.carryingForm(con.inNamespace(postForm)))
	g.GET("/agents/new/events", con.inNamespace(streamProvisioning))
	g.POST("/drafts/:id/discard", con.inNamespace(discardDraft))
	g.POST("/configurations/:id/delete", con.inNamespace(deleteConfiguration))

	g.GET("/agents/:id", con.inNamespace(showOverview))
	g.GET("/agents/:id/events", con.inNamespace(streamOverview))
	g.POST("/agents/:id/deploy", con.inNamespace(deployAgent))
	g.POST("/agents/:id/stop", con.inNamespace(stopAgent))
	g.POST("/agents/:id/check-model", con.inNamespace(checkModel))
	g.POST("/agents/:id/edit", con.inNamespace(editAgent(false)))
	g.POST("/agents/:id/fix", con.inNamespace(editAgent(true)))
	g.POST("/agents/:id/roll-back", con.inNamespace(rollBackAgent))
	g.GET("/agents/:id/chat", con.inNamespace(operating(showChat)))
	g.GET("/agents/:id/chat/events", con.inNamespace(operating(streamChat)))
	g.POST("/agents/:id/chat", con.inNamespace(sendMessage))
	g.POST("/agents/:id/chat/stop", con.inNamespace(stopAnswer))
	g.GET("/agents/:id/browser-chat", con.inNamespace(openBrowserChat))
	g.GET("/agents/:id/logs", con.inNamespace(operating(showLogs)))
	g.GET("/agents/:id/logs/events", con.inNamespace(operating(streamLogs)))

	g.GET("/secrets", con.inNamespace(listSecrets), con.reading)
	g.POST("/secrets", con.inNamespace(createSecret))
	g.POST("/service-accounts", con.inNamespace(issueAccount))
	g.GET("/secrets/:id", con.inNamespace(showSecret))
	g.POST("/secrets/:id/name", con.inNamespace(renameSecret))
	g.POST("/secrets/:id/value", con.inNamespace(replaceSecret))
	g.POST("/secrets/:id/delete", con.inNamespace(deleteSecret))

	g.GET("/agents/:id/header/events", con.inNamespace(streamHeader))
	g.GET("/agents/:id/access", con.inNamespace(showAgentAccess))
	g.POST("/agents/:id/access", con.inNamespace(shareAgent))
	g.POST("/secrets/:id/access", con.inNamespace(shareSecret))
	con.mountAccess(g)
	con.mountSources(g)
	con.mountTabs(g)
	con.mountServers(g)
	con.mountRepositories(g)
	con.mountWorktrees(g)
	con.mountDeletions(g)
	con.mountFleet(g)
	con.mountImports(g)
	con.mountPresets(g)
	con.mountApprovals(g)
	con.mountManager(g)
	con.mountAttention(g)

	g.GET("/namespaces", con.signedIn(listNamespaces))
	g.POST("/namespaces", con.signedIn(createNamespace))
	g.GET("/namespaces/:id", con.signedIn(showNamespace))
	g.POST("/namespaces/:id/name", con.signedIn(renameNamespace))
	g.POST("/namespaces/:id/key-policy", con.signedIn(setKeyPolicy))
	g.POST("/namespaces/:id/delete", con.signedIn(deleteNamespace))
}

// WelcomePath is where a one-time sign-in link leads, beneath the public URL.
func WelcomePath(token string) string { return Path + "/welcome/" + token }

func home(r *request) error { return r.redirect(r.links().Agents()) }

func asset(c echo.Context) error {
	if c.Param("version") == static.Version() {
		c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return echo.StaticFileHandler(c.Param("*"), static.Files)(c)
}
