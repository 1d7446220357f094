package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/naming"
	"berth/web"
	"berth/web/api/apitest"
	"berth/web/console"
	"berth/web/wire"
)

// behindProxy serves berth as if people reached it at publicURL.
func behindProxy(t *testing.T, berth *app.App, publicURL string) apitest.Client {
	t.Helper()
	parsed, err := url.Parse(publicURL)
	require.NoError(t, err)
	server, err := web.New(berth, parsed)
	require.NoError(t, err)
	upstream := httptest.NewServer(server)
	t.Cleanup(upstream.Close)
	return apitest.New(t, upstream.URL+parsed.Path)
}

func TestOnlyKnownHostNamesAreServed(t *testing.T) {
	t.Parallel()
	client := behindProxy(t, newSite(t).App, "https://berth.example")

	for _, host := range []string{"berth.example", "BERTH.example:8443", "localhost:8700", "127.0.0.1", "[::1]:8700"} {
		client.With("Host", host).Get("/healthz").Expect(http.StatusOK)
	}
	for _, host := range []string{"other.example", "berth.example.other.example", "localhost.example"} {
		assert.Contains(t, client.With("Host", host).Get("/healthz").Refused(fault.InvalidRequest), "--public-url")
	}
}

func TestWritesFromAnotherSiteAreRefused(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	browser := behindProxy(t, site.App, "https://berth.example").WithCookie(site.SessionCookie(site.Admin))

	for header, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://other.example"} {
		foreign := browser.With(header, value)
		foreign.Post("/namespaces", `{"name":"Support"}`).Refused(fault.Forbidden)
		foreign.Post("/console/namespaces", url.Values{"name": {"Support"}}).Expect(http.StatusForbidden)
		foreign.Get("/console/namespaces").Expect(http.StatusOK)
	}
	assert.Equal(t, 1, site.Count("namespaces"))

	browser.With("Origin", "https://berth.example").Post("/namespaces", `{"name":"Support"}`).Expect(http.StatusCreated)
}

func TestEveryReplyHasTheSecurityHeadersAndItsOwnID(t *testing.T) {
	t.Parallel()
	client := apitest.New(t, newSite(t).URL).With(echo.HeaderXRequestID, "chosen-by-the-client")
	seen := map[string]bool{}

	for _, path := range []string{"/console/sign-in", "/console/agents", "/console/nothing", "/namespaces", "/openapi.json", "/nothing"} {
		header := client.Get(path).Header
		assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'self'", path)
		assert.Contains(t, header.Get("Content-Security-Policy"), "frame-ancestors 'none'", path)
		assert.NotContains(t, header.Get("Content-Security-Policy"), "unsafe", path)
		assert.Equal(t, "nosniff", header.Get("X-Content-Type-Options"), path)
		assert.Equal(t, "no-store", header.Get("Cache-Control"), path)

		id := header.Get(echo.HeaderXRequestID)
		assert.True(t, naming.IsID("req", id) && !seen[id], id)
		seen[id] = true
	}
}

func TestARequestsIDIsInItsAuditRecordAndLogLine(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	viewer := site.Actor("Viewer", access.Viewer, access.Namespace(site.Namespace))

	reply := apitest.New(t, site.URL).WithKey(site.APIKey(viewer)).Post("/namespaces", `{"name":"Support"}`)

	id := reply.Text("meta.requestId")
	assert.Equal(t, 1, site.Count("audit_events WHERE request_id = ? AND outcome = 'refused'", id))
	assert.Regexp(t, "route=/namespaces status=403 .*"+id, site.Logs.String())
}

func TestTheLogHasRoutesAndNeverURLs(t *testing.T) {
	t.Parallel()
	site := newSite(t)

	apitest.New(t, site.URL).Get(console.WelcomePath("private-token") + "?q=private-search").Expect(http.StatusNotFound)

	assert.Contains(t, site.Logs.String(), "route=/console/welcome/:token")
	assert.NotContains(t, site.Logs.String(), "private-")
}

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	form := "email=" + strings.Repeat("a", wire.MaxBody)

	for name, body := range map[string]io.Reader{"declared": strings.NewReader(form), "undeclared": io.MultiReader(strings.NewReader(form))} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, site.URL+"/console/sign-in", body)
		request.Header.Set("Content-Type", echo.MIMEApplicationForm)
		reply := httptest.NewRecorder()
		site.Server.ServeHTTP(reply, request)

		assert.Equal(t, http.StatusRequestEntityTooLarge, reply.Code, name)
		assert.Contains(t, reply.Body.String(), "8 MiB", name)
	}
}

// panicking is a Harness with a defect.
type panicking struct{ harness.Harness }

func (panicking) Installed() bool { panic("a defect") }

func TestAPanicIsLoggedAndAnsweredAsAGeneralFailure(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	parts := site.Parts
	parts.Harness = panicking{parts.Harness}
	broken, err := app.New(t.Context(), parts)
	require.NoError(t, err)

	reply := behindProxy(t, broken, site.URL).WithKey(site.APIKey(site.Admin)).Get("/installation")

	assert.NotContains(t, reply.Refused(fault.Internal), "a defect")
	assert.Equal(t, 1, strings.Count(site.Logs.String(), "panic: a defect"))
}

func TestTheSessionCookieIsConfinedToThePublicURL(t *testing.T) {
	t.Parallel()
	site := newSite(t)

	for publicURL, want := range map[string]http.Cookie{
		"http://localhost:8700":            {Path: "/"},
		"https://example.com/tools/agents": {Path: "/tools/agents", Secure: true},
	} {
		token, err := site.Accounts.IssueLink(t.Context(), "")
		require.NoError(t, err)
		reply := behindProxy(t, site.App, publicURL).Post(console.WelcomePath(token), url.Values{"email": {"ada@example.com"}, "password": {"a long enough password"}})

		cookie, err := http.ParseSetCookie(reply.Expect(http.StatusSeeOther).Header.Get("Set-Cookie"))
		require.NoError(t, err)
		assert.Equal(t, want, http.Cookie{Path: cookie.Path, Secure: cookie.Secure, Domain: cookie.Domain})
		assert.True(t, cookie.HttpOnly)
		assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	}
}
