package web

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"

	"berth/internal/checkout"
	"berth/internal/gateway"
	"berth/internal/manager/policy"
	"berth/web/wire"
)

// mountProxies serves the Credential Gateway and the Git Proxy, and returns their routes.
func (s *Server) mountProxies(prefix string) []string {
	return []string{
		s.mountProxy(prefix+gateway.Path, s.app.Gateway,
			http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete),
		s.mountProxy(prefix+checkout.ProxyPath, s.app.GitProxy, http.MethodGet, http.MethodPost),
	}
}

// mountManager serves the agent_manager tool. It offers no stream and keeps no
// session, which the protocol has it say with a 405.
func (s *Server) mountManager(root *echo.Group) {
	endpoint := s.app.Manager.Endpoint()
	root.Match([]string{http.MethodPost, http.MethodGet, http.MethodDelete}, policy.Path, func(c echo.Context) error {
		ctx, cancel := wire.UntilShutdown(c.Request().Context())
		defer cancel()
		return endpoint.Serve(c.Response(), c.Request().WithContext(ctx))
	})
}

func (s *Server) mountProxy(path string, proxy http.Handler, methods ...string) (route string) {
	handler, route := http.StripPrefix(path, proxy), path+"/*"
	s.router.Match(methods, route, func(c echo.Context) error {
		// Compressing would hold back the start of a stream.
		c.Response().Header().Set(gzhttp.HeaderNoCompression, "1")
		handler.ServeHTTP(c.Response(), c.Request())
		return nil
	})
	return route
}
