// Package browserchat serves each Agent's own origin: OpenClaw's Control UI,
// passed through to whoever may operate the Agent.
//
// The pages come from the Agent, which is not trusted. So nothing of the console
// or the API is served here, and only listed headers cross in either direction.
package browserchat

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/labstack/echo/v4"

	"berth/internal/app"
	"berth/internal/browserchat"
	"berth/internal/fault"
	"berth/internal/harness/openclaw"
	"berth/internal/redact"
	"berth/web/wire"
)

// route stands for the path in the log, since the paths are the Agent's.
const route = "browser chat"

// Divert answers every request for an Agent's origin, and passes on the rest.
func Divert(a *app.App) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		if a.BrowserOrigin == nil {
			return next
		}
		return func(c echo.Context) error {
			agentID, found := agentAt(c.Request().Host, a.BrowserOrigin)
			if !found {
				return next(c)
			}
			c.SetPath(route)
			v := visit{Context: c, chats: a.BrowserChats, agentID: agentID, origin: a.BrowserOrigin(agentID)}
			ctx, err := c.Request().Context(), v.serve()
			if err == nil {
				return nil
			}
			if c.Response().Committed {
				a.Log.DebugContext(ctx, "browser chat broke off", "agent", agentID)
				return nil
			}
			failure := wire.Report(ctx, a.Log, route, err).Fault
			return c.String(wire.Status(failure.Code), failure.Message+".\n")
		}
	}
}

// visit is one request for an Agent's origin.
type visit struct {
	echo.Context
	chats           *browserchat.Service
	agentID, origin string
}

func (v visit) serve() error {
	header := v.Response().Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Security-Policy", "frame-ancestors 'self'")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")

	r := v.Request()
	switch {
	case !v.isOwn():
		return fault.New(fault.Forbidden, "This request came from another site, so it was refused")
	case r.Header.Get("Service-Worker") != "":
		// One would outlast the person's access, and be shown their next ticket.
		return fault.New(fault.Forbidden, "Browser chat cannot install a service worker")
	case r.URL.Path == entrancePath:
		return v.enter()
	}
	var pass string
	if cookie, err := r.Cookie(v.cookie("").Name); err == nil {
		pass = cookie.Value
	}
	if v.IsWebSocket() {
		return v.chats.Visit(r.Context(), v.agentID, pass, v.relay)
	}
	return v.chats.Visit(r.Context(), v.agentID, pass, v.forward)
}

// isOwn reports whether the request comes from the Agent's own page, or opens
// it. Agents' origins are one site, so the cookie's SameSite does not part them.
func (v visit) isOwn() bool {
	r := v.Request()
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if origin := r.Header.Get("Origin"); origin != "" || !reads || v.IsWebSocket() {
		return origin == v.origin
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "" || site == "same-origin" || r.Header.Get("Sec-Fetch-Dest") == "document"
}

func (v visit) enter() error {
	pass, err := v.chats.Redeem(v.agentID, v.QueryParam("ticket"))
	if err != nil {
		return err
	}
	v.SetCookie(v.cookie(pass))
	return v.Redirect(http.StatusSeeOther, "/")
}

func (v visit) cookie(pass string) *http.Cookie {
	cookie := &http.Cookie{Name: "berth_browser_chat", Value: pass, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if strings.HasPrefix(v.origin, "https:") {
		// With this prefix, another Agent's script cannot set it through the parent domain.
		cookie.Name, cookie.Secure = "__Host-"+cookie.Name, true
	}
	return cookie
}

func (v visit) relay(ctx context.Context, admission browserchat.Admission) error {
	if v.Request().URL.Path != "/" {
		return fault.New(fault.NotFound, "There is nothing at this address")
	}
	// isOwn has checked the origin, with its scheme and port.
	socket, err := websocket.Accept(v.Response(), v.Request(), &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return fmt.Errorf("accept the socket: %w", err)
	}
	defer func() { _ = socket.CloseNow() }()
	return openclaw.ControlUI{To: admission.To}.Relay(ctx, socket, redact.New(admission.Secrets...))
}
