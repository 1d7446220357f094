// Package web is Berth's HTTP server: the console under /console/, the API at
// the root, and what both stand behind. A path in the public URL prefixes all
// of it.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"

	"berth/internal/app"
	"berth/internal/fault"
	"berth/internal/metrics"
	offline "berth/internal/provider/echo"
	"berth/web/api"
	"berth/web/browserchat"
	"berth/web/console"
	"berth/web/session"
	"berth/web/wire"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	shutdownGrace = 10 * time.Second
)

// Server serves one App.
type Server struct {
	http.Handler
	app     *app.App
	router  *echo.Echo
	console *console.Console
	metrics *metrics.Service
}

// New returns the server for a, as people reach it at publicURL, which has no
// trailing slash.
func New(a *app.App, publicURL *url.URL) (*Server, error) {
	sessions := session.NewStore(a.Accounts, a.Installation.Sealer.CookieKey(), publicURL)
	s := &Server{app: a, router: echo.New(), console: console.New(a, sessions, publicURL)}
	s.metrics = metrics.New(a.Installation.DB, a.Access, a.Agents)

	crossOrigin, err := refuseCrossOrigin(publicURL)
	if err != nil {
		return nil, err
	}
	s.router.HTTPErrorHandler = s.handleError
	s.router.IPExtractor = echo.ExtractIPFromXFFHeader()
	proxyRoutes := s.mountProxies(publicURL.Path)
	s.router.Use(s.countRequests(publicURL.Path))
	s.router.Use(identify, s.logRequest, recoverPanic, browserchat.Divert(a), secureHeaders, refuseUnknownHost(publicURL.Hostname(), a.AgentHost), crossOrigin, limitBody(proxyRoutes...))

	root := s.router.Group(publicURL.Path)
	probes := []string{http.MethodGet, http.MethodHead}
	root.Match(probes, "/healthz", func(c echo.Context) error { return healthy(c, "live") })
	root.Match(probes, "/readyz", s.ready)
	root.GET("/metrics", s.serveMetrics(sessions))
	offlineEcho := echo.WrapHandler(http.StripPrefix(publicURL.Path+offline.Path, offline.Handler()))
	root.Match([]string{http.MethodGet, http.MethodPost}, offline.Path+"/*", offlineEcho)
	s.mountManager(root)
	s.console.Mount(s.router)
	document := api.Mount(s.router, publicURL.Path, a, sessions, func(token string) string { return publicURL.String() + console.WelcomePath(token) })
	s.console.MountReference(s.router, document)

	compress, err := gzhttp.NewWrapper(gzhttp.ExceptContentTypes([]string{"text/event-stream"}))
	if err != nil {
		return nil, err
	}
	s.Handler = compress(s.router)
	return s, nil
}

// Routes lists every route, for the test that each is guarded.
func (s *Server) Routes() []*echo.Route { return s.router.Routes() }

// Serve answers on listener until ctx ends. It then closes the live streams and
// gives other requests a moment to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.app.Log.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return wire.WithShutdown(context.WithoutCancel(ctx), ctx) },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s *Server) ready(c echo.Context) error {
	if err := s.app.Installation.DB.Ping(c.Request().Context()); err != nil {
		return fault.New(fault.DependencyUnavailable, "The database is not answering").Because(err)
	}
	return healthy(c, "ready")
}

func healthy(c echo.Context, status string) error {
	return c.JSON(http.StatusOK, map[string]any{"data": map[string]string{"status": status}, "meta": wire.MetaOf(c.Request().Context())})
}
