package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"berth/internal/access"
	"berth/internal/metrics"
	"berth/web/session"
)

// countRequests names routes without the prefix, so that one dashboard fits every Installation.
func (s *Server) countRequests(prefix string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			began := time.Now()
			// Deferred, because a proxy whose stream breaks off ends in a panic.
			defer func() {
				reply := c.Response()
				s.metrics.Count(metrics.Request{
					Method: c.Request().Method, Route: strings.TrimPrefix(c.Path(), prefix), Status: reply.Status, Took: time.Since(began),
					IsStream: reply.Header().Get(echo.HeaderContentType) == "text/event-stream",
				})
			}()
			return next(c)
		}
	}
}

func (s *Server) serveMetrics(sessions *session.Store) echo.HandlerFunc {
	return func(c echo.Context) error {
		actor, err := s.scraper(c.Request(), sessions)
		if err != nil {
			return err
		}
		gatherer, err := s.metrics.Read(c.Request().Context(), actor)
		if err != nil {
			return err
		}
		promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(c.Response(), c.Request())
		return nil
	}
}

// scraper also takes an API key as a bearer token, which every version of Prometheus can send.
func (s *Server) scraper(r *http.Request, sessions *session.Store) (access.Actor, error) {
	if keys := r.Header.Values("x-api-key"); len(keys) > 0 {
		return s.app.Accounts.KeyActor(r.Context(), keys[0])
	}
	if scheme, key, _ := strings.Cut(r.Header.Get(echo.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		return s.app.Accounts.KeyActor(r.Context(), key)
	}
	return sessions.Of(r).Actor()
}
