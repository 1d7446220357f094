// Package webtest serves an [apptest.Berth] through the real router, on loopback.
package webtest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/app/apptest"
	"berth/web"
	"berth/web/browserchat"
	"berth/web/console"
	"berth/web/session"
)

// Options change how Berth is served.
type Options struct {
	apptest.Options
	// Prefix is the path of the public URL, such as "/tools/agents".
	Prefix string
	// BrowserChat gives each Agent an origin beneath localhost.
	BrowserChat bool
}

// Site is a Berth with its web server.
type Site struct {
	*apptest.Berth
	Server *web.Server
	// URL is the public URL, with no trailing slash.
	URL string

	tb        testing.TB
	publicURL *url.URL
}

// New starts a Site that ends with the test.
func New(tb testing.TB, options Options) *Site {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	publicURL := &url.URL{Scheme: "http", Host: listener.Addr().String(), Path: options.Prefix}
	options.Self, options.OwnURL = listener.Addr().(*net.TCPAddr).AddrPort(), publicURL.String()
	options.EntryLinks = console.EntryLinks(publicURL.String())
	if options.BrowserChat {
		options.BrowserOrigin = browserchat.Origins("http", "localhost:"+publicURL.Port())
	}

	site := &Site{Berth: apptest.New(tb, options.Options), URL: publicURL.String(), tb: tb, publicURL: publicURL}
	site.Server, err = web.New(site.App, publicURL)
	require.NoError(tb, err)

	ctx, stop := context.WithCancel(context.WithoutCancel(tb.Context()))
	served := make(chan error, 1)
	go func() { served <- site.Server.Serve(ctx, listener) }()
	tb.Cleanup(func() {
		stop()
		require.NoError(tb, <-served)
	})
	return site
}

// APIKey returns a new API key of actor.
func (s *Site) APIKey(actor access.Actor) string {
	s.tb.Helper()
	key, err := s.Accounts.IssueOwnKey(s.tb.Context(), s.Enroll(actor), account.KeyInput{Name: "Test key"})
	require.NoError(s.tb, err)
	return key.Value
}

// SessionCookie signs a person in, without the cost of a password.
func (s *Site) SessionCookie(actor access.Actor) *http.Cookie {
	s.tb.Helper()
	token := rand.Text()
	hash := sha256.Sum256([]byte(token))
	s.Exec(`INSERT INTO sessions (token_hash, person_id, expires_at) VALUES (?, ?, ?)`, hash[:], s.Enroll(actor).ID, time.Now().Add(time.Hour))

	reply := httptest.NewRecorder()
	store := session.NewStore(s.Accounts, s.Installation.Sealer.CookieKey(), s.publicURL)
	require.NoError(s.tb, store.Of(httptest.NewRequestWithContext(s.tb.Context(), http.MethodGet, "/", nil)).Begin(reply, token))
	cookie, err := http.ParseSetCookie(reply.Header().Get("Set-Cookie"))
	require.NoError(s.tb, err)
	return cookie
}
