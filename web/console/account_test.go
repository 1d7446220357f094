package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/web/console"
	"berth/web/webtest"
)

const (
	email    = "ada@example.test"
	password = "twelve tall herons"
)

func (s site) welcomeLink() string {
	s.t.Helper()
	token, err := s.Accounts.IssueLink(s.t.Context(), "")
	require.NoError(s.t, err)
	return s.URL + console.WelcomePath(token)
}

// claim signs in a first administrator who has a real password.
func (s site) claim() *webtest.Tab {
	s.t.Helper()
	return s.Visitor().Go(s.welcomeLink()).Fill("Email", email).Fill("Password", password).Press("Create administrator")
}

func signIn(tab *webtest.Tab, password string) *webtest.Tab {
	return tab.Fill("Email", email).Fill("Password", password).Press("Sign in")
}

func TestTheWelcomeLinkMakesTheFirstAdministratorOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	link, tab := s.welcomeLink(), s.Visitor()
	assert.Contains(t, tab.Open("/").Text("main"), "no administrator yet")

	tab.Go(link).Fill("Email", email).Fill("Password", "too short").Press("Create administrator")
	assert.Contains(t, tab.Error("Password"), "12 characters")
	assert.Equal(t, email, tab.Value("Email"))
	assert.NotContains(t, tab.HTML, "too short")

	assert.Equal(t, "Agents", tab.Fill("Password", password).Press("Create administrator").Text("h1"))
	assert.Contains(t, s.Visitor().Go(link).Text("main"), "already used")
}

func TestSigningInLeadsBackToThePageAndSigningOutEndsTheSession(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{Prefix: "/tools/agents"})
	tab := s.claim()
	copied := s.Visitor()
	copied.Client.Jar.SetCookies(tab.URL, tab.Client.Jar.Cookies(tab.URL))
	require.Equal(t, "Agents", copied.Open("/agents").Text("h1"))
	tab.Press("Sign out")
	assert.Equal(t, "Sign in", copied.Reload().Text("h1"))

	signIn(tab.Open("/secrets?q=team"), "a mistyped password")
	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.Contains(t, tab.Text("#problems"), "email or password")
	assert.Equal(t, s.URL+"/console/secrets?q=team", signIn(tab, password).URL.String())
}

func TestNextCannotLeaveTheConsole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin)
	tab.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, next := range []string{s.Provider.URL, "//" + tab.URL.Host + "/healthz", "/healthz", "/console/../healthz", `/console/\..\healthz`, "/console/%2e%2e/healthz", "/console/.\t./healthz"} {
		assert.Equal(t, "/console/agents", tab.Open("/sign-in?next="+url.QueryEscape(next)).Header.Get("Location"), next)
	}
}
