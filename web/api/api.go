// Package api serves Berth's operations as JSON, and describes them in OpenAPI.
//
// A route is a line of description and a function that calls one operation.
// Everything else is shared and happens in this order: the caller is
// authenticated, the body is checked against the route's schema, the operation
// runs, and its result or fault is put in the envelope.
package api

import (
	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"berth/internal/app"
	"berth/web/session"
)

// server is what the routes share.
type server struct {
	*app.App
	sessions *session.Store
	linkURL  func(token string) string
	prefix   string
	huma     huma.API
}

// Mount adds the API of a to router, beneath prefix. linkURL says where a
// one-time sign-in link leads. It returns the way to the OpenAPI document.
func Mount(router *echo.Echo, prefix string, a *app.App, sessions *session.Store, linkURL func(token string) string) (document func() ([]byte, error)) {
	rewordHumaErrors()
	root := router.Group(prefix)
	s := &server{
		App:      a,
		sessions: sessions,
		linkURL:  linkURL,
		prefix:   prefix,
		huma:     humaecho.NewV4WithGroup(router, root, config(prefix)),
	}
	s.huma.UseMiddleware(middleware(s.authenticate), middleware(supplyBody), middleware(s.checkBody))

	s.installationRoutes()
	s.keyRoutes()
	s.iamRoutes()
	s.auditRoutes()
	s.auditExportRoutes()
	s.namespaceRoutes()
	s.secretRoutes()
	s.sourceRoutes()
	s.signInRoutes()
	s.usageRoutes()
	s.configurationRoutes()
	s.agentRoutes()
	s.draftRoutes()
	s.deletionRoutes()
	s.trashRoutes()
	s.importRoutes()
	s.connectionRoutes()
	s.deploymentRoutes()
	s.provisioningRoutes()
	s.fleetRoutes()
	s.workspaceRoutes()
	s.chatRoutes()
	s.approvalRoutes()
	s.attentionRoutes()
	s.pluginRoutes()
	s.repositoryRoutes()
	s.worktreeRoutes()
	s.presetRoutes()
	s.manifestRoutes()
	s.viewRoutes()
	s.directoryRoutes()

	return serveDocument(root, s.huma.OpenAPI())
}

// middleware lets a request go on only if admit returns nil. A refusal goes to
// the router's error handler.
func middleware(admit func(echo.Context, *huma.Operation) error) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		c := humaecho.UnwrapV4(ctx)
		if err := admit(c, ctx.Operation()); err != nil {
			c.Error(err)
			return
		}
		next(ctx)
	}
}
