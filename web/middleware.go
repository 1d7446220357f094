package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"berth/internal/audit"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/web/wire"
)

// identify gives each request the ID that its reply, log lines, audit records
// and jobs all carry.
func identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		id := naming.NewID("req")
		c.SetRequest(c.Request().WithContext(audit.WithRequestID(c.Request().Context(), id)))
		c.Response().Header().Set(echo.HeaderXRequestID, id)
		return next(c)
	}
}

// logRequest logs the route, never the URL, which can hold a sign-in token.
func (s *Server) logRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		began := time.Now()
		if err := next(c); err != nil {
			c.Error(err)
		}
		level := slog.LevelDebug
		if c.Response().Status >= http.StatusBadRequest {
			level = slog.LevelInfo
		}
		s.app.Log.LogAttrs(c.Request().Context(), level, "request",
			slog.String("method", c.Request().Method), slog.String("route", c.Path()),
			slog.Int("status", c.Response().Status), slog.Duration("took", time.Since(began)))
		return nil
	}
}

func recoverPanic(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			switch cause := recover(); cause {
			case nil:
			case http.ErrAbortHandler:
				panic(cause) // A proxy's way to show that its stream broke off.
			default:
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return next(c)
	}
}

const contentSecurityPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func secureHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		return next(c)
	}
}

// refuseUnknownHost stops a page elsewhere from reaching Berth by pointing its
// own name here. An IP address or localhost cannot be pointed anywhere.
func refuseUnknownHost(known ...string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			host := (&url.URL{Host: c.Request().Host}).Hostname()
			isHost := func(name string) bool { return name != "" && strings.EqualFold(name, host) }
			if _, err := netip.ParseAddr(host); err == nil || isHost("localhost") || slices.ContainsFunc(known, isHost) {
				return next(c)
			}
			return fault.New(fault.InvalidRequest, "Berth does not serve this host name. An administrator can set it with --public-url")
		}
	}
}

func refuseCrossOrigin(publicURL *url.URL) (echo.MiddlewareFunc, error) {
	protection := http.NewCrossOriginProtection()
	// Behind a proxy that rewrites Host, the browser's origin differs from it.
	if err := protection.AddTrustedOrigin(publicURL.Scheme + "://" + publicURL.Host); err != nil {
		return nil, err
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if err := protection.Check(c.Request()); err != nil {
				return fault.New(fault.Forbidden, "This request came from another site, so it was refused").Because(err)
			}
			return next(c)
		}
	}, nil
}

// limitBody spares the routes of proxies, which have their own limits.
func limitBody(proxies ...string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if slices.Contains(proxies, c.Path()) {
				return next(c)
			}
			r := c.Request()
			if r.ContentLength > wire.MaxBody {
				return wire.TooLarge()
			}
			r.Body = http.MaxBytesReader(c.Response(), r.Body, wire.MaxBody)
			return next(c)
		}
	}
}
