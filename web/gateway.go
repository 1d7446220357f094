package web

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"

	"berth/internal/gateway"
)

var gatewayMethods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// mountGateway serves the Credential Gateway, and returns its route.
func (s *Server) mountGateway(prefix string) string {
	handler, route := http.StripPrefix(prefix+gateway.Path, s.app.Gateway), prefix+gateway.Path+"/*"
	s.router.Match(gatewayMethods, route, func(c echo.Context) error {
		// Compressing would hold back the start of a stream.
		c.Response().Header().Set(gzhttp.HeaderNoCompression, "1")
		handler.ServeHTTP(c.Response(), c.Request())
		return nil
	})
	return route
}
