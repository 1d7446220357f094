package console

import (
	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/templates/ui"
)

// mountAccess adds the routes about people and their permissions.
func (con *Console) mountAccess(g *echo.Group) {
	g.GET("/account", con.signedIn(showAccount))
	g.POST("/account/password", con.signedIn(changePassword))
	g.POST("/account/keys", con.signedIn(issueOwnKey))
	g.POST("/keys/:id/revoke", con.signedIn(revokeKey))
	mountHome(g, con.inNamespace)

	g = g.Group(string(ui.Installation))
	mountHome(g, con.inInstallation)
	g.GET("", con.inInstallation(listPeople))
	g.GET("/people", con.inInstallation(listPeople))
	g.POST("/people", con.inInstallation(invitePerson))
	g.GET("/people/:id", con.inInstallation(showPerson))
	g.POST("/people/:id/link", con.inInstallation(newPersonLink))
	g.POST("/people/:id/roles", con.inInstallation(givePersonRole))
	g.POST("/people/:id/disable", con.inInstallation(disablePerson))
	g.POST("/people/:id/enable", con.inInstallation(enablePerson))
	g.POST("/people/:id/delete", con.inInstallation(uninvitePerson))
	principalPages{access.Group}.mount(g.Group("/groups"), con.inInstallation)
}

// mountHome adds the pages that the Installation and each Namespace have alike.
func mountHome(g *echo.Group, in func(handler) echo.HandlerFunc) {
	g.GET("/audit", in(showAudit))
	g.GET("/audit/export", in(exportAudit))

	g = g.Group("/access")
	g.GET("", in(showAccess))
	g.POST("", in(giveAccess))
	g.POST("/bindings/:id/delete", in(revokeBinding))

	g.GET("/roles", in(listRoles))
	g.GET("/roles/new", in(showNewRole))
	g.POST("/roles", in(createRole))
	g.GET("/roles/:id", in(showRole))
	g.POST("/roles/:id", in(updateRole))
	g.POST("/roles/:id/delete", in(deleteRole))

	principalPages{access.Service}.mount(g.Group("/service-principals"), in)
}

func (p principalPages) mount(g *echo.Group, in func(handler) echo.HandlerFunc) {
	g.GET("", in(p.list))
	g.POST("", in(p.add))
	g.GET("/:id", in(p.show))
	g.POST("/:id/roles", in(p.giveRole))
	g.POST("/:id/delete", in(p.remove))
	if p.kind == access.Service {
		g.POST("/:id/keys", in(p.issueKey))
	}
}
