package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/creation"
	"berth/internal/sso"
	"berth/internal/sso/ssotest"
	"berth/web/webtest"
)

const withAcme = "Sign in with Acme"

// ssoSite is served under a prefix.
type ssoSite struct {
	site
	acme *ssotest.Provider
}

func unclaimedSSOSite(t *testing.T) ssoSite {
	t.Helper()
	acme := ssotest.New(t)
	client, err := sso.New(acme.Settings())
	require.NoError(t, err)
	s := ssoSite{newSiteWith(t, webtest.Options{
		Prefix:  "/tools/agents",
		Options: apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) { parts.SSO = client }},
	}), acme}
	acme.Set(func(b *ssotest.Behavior) { b.Callback = s.URL + "/console/sign-in/sso/callback" })
	return s
}

// newSSOSite puts Ada in the group "staff", which has the Role Member.
func newSSOSite(t *testing.T) ssoSite {
	t.Helper()
	s := unclaimedSSOSite(t)
	s.Enroll(s.Admin)
	staff, err := s.IAM.AddGroup(t.Context(), s.Admin, "staff")
	require.NoError(t, err)
	require.NoError(t, s.Access.Bind(t.Context(), staff.ID, access.Member, access.Namespace(s.Namespace)))
	s.putAdaIn("staff")
	return s
}

func (s ssoSite) putAdaIn(groups ...string) {
	s.acme.Set(func(b *ssotest.Behavior) { b.IDToken["groups"] = groups })
}

func (s ssoSite) atProvider(path string) *webtest.Tab { return s.Visitor().Open(path).Follow(withAcme) }

func TestAGroupsRoleIsGainedAtOneSignInAndLostAtTheNext(t *testing.T) {
	t.Parallel()
	s := newSSOSite(t)
	page := "/agents?namespace=" + s.Namespace + "&q=a%26b"
	first := s.atProvider(page).Follow("Continue")
	require.Equal(t, http.StatusOK, first.Status)
	assert.Equal(t, s.URL+"/console"+page, first.URL.String())
	assert.Contains(t, first.Text("body"), "ada@example.com")

	s.putAdaIn("alumni")
	assert.Equal(t, http.StatusForbidden, s.atProvider(page).Follow("Continue").Status)
	assert.Equal(t, http.StatusForbidden, first.Reload().Status, "her earlier session loses it too")
}

func TestTwoTabsCanSignInAtOnce(t *testing.T) {
	t.Parallel()
	s := newSSOSite(t)
	first := s.Visitor().Open("/secrets")
	second := first.Duplicate().Open("/namespaces").Follow(withAcme)
	first.Follow(withAcme)
	assert.Equal(t, "/tools/agents/console/namespaces", second.Follow("Continue").URL.Path)
	assert.Equal(t, "/tools/agents/console/secrets", first.Follow("Continue").URL.Path)
}

func TestSingleSignOnLeadsOnlyIntoTheConsole(t *testing.T) {
	t.Parallel()
	s := newSSOSite(t)
	for _, next := range []string{s.acme.URL + "/elsewhere", "/tools/agents/console/../healthz", "/tools/agents/console/agents?q=" + strings.Repeat("x", 5000)} {
		tab := s.Visitor().Open("/sign-in/sso?next=" + url.QueryEscape(next)).Follow("Continue")
		assert.Equal(t, s.URL+"/console/agents", tab.URL.String())
	}
}

func TestAReplyWorksOnceAndOnlyInTheBrowserThatAsked(t *testing.T) {
	t.Parallel()
	s := newSSOSite(t)
	tab := s.atProvider("/agents")
	reply := tab.Find("a").AttrOr("href", "")
	for _, address := range []string{reply, s.URL + "/console/sign-in/sso/callback"} {
		assert.Contains(t, s.Visitor().Go(address).Text("#problems"), "began in another browser")
	}
	assert.Contains(t, tab.Go(strings.Replace(reply, "state=", "state=X", 1)).Text("#problems"), "Start it again")

	assert.Equal(t, "/tools/agents/console/agents", tab.Go(reply).URL.Path)
	assert.Equal(t, "/tools/agents/console/agents", tab.Go(reply).URL.Path, "going Back is harmless")
	assert.Equal(t, 1, s.Count("sessions"))
}

func TestEveryFailedSignOnEndsOnTheSignInPage(t *testing.T) {
	t.Parallel()
	const unverified, incomplete, away = "could not be verified", "Acme did not complete", "Acme is not answering"
	claim := func(name string, value any) func(*ssotest.Behavior) {
		return func(b *ssotest.Behavior) { b.IDToken[name] = value }
	}
	overage := func(b *ssotest.Behavior) {
		b.IDToken["_claim_names"] = ssotest.Claims{"groups": "src1"}
		b.IDToken["_claim_sources"] = ssotest.Claims{"src1": ssotest.Claims{"endpoint": b.Callback}}
	}
	s := newSSOSite(t)
	for name, c := range map[string]struct {
		change func(*ssotest.Behavior)
		want   string
	}{
		"denied consent":   {func(b *ssotest.Behavior) { b.Error = "access_denied" }, "canceled or not allowed at Acme"},
		"provider's error": {func(b *ssotest.Behavior) { b.Error = "invalid_scope" }, incomplete},
		"expired code":     {func(b *ssotest.Behavior) { b.ExpiredCodes = true }, incomplete},
		"changed secret":   {func(b *ssotest.Behavior) { b.Secret = "another" }, incomplete},
		"bad signature":    {func(b *ssotest.Behavior) { b.WrongKey = true }, unverified},
		"shared audience":  {claim("aud", []string{"berth", "wiki"}), unverified},
		"another client's": {claim("azp", "wiki"), unverified},
		"wrong audience":   {claim("aud", "wiki"), unverified},
		"wrong nonce":      {claim("nonce", "another"), unverified},
		"wrong issuer":     {claim("iss", s.acme.URL+"/other"), unverified},
		"expired token":    {claim("exp", 1), unverified},
		"no subject":       {claim("sub", ""), unverified},
		"another's groups": {func(b *ssotest.Behavior) { b.UserInfo = ssotest.Claims{"sub": "bob", "groups": "staff"} }, unverified},
		"group overage":    {overage, "more groups than Acme will list"},
		"no tokens":        {func(b *ssotest.Behavior) { b.Broken = "/token" }, away},
		"no userinfo":      {func(b *ssotest.Behavior) { b.Broken = "/userinfo" }, away},
		"unverified email": {claim("email_verified", "false"), "did not confirm an email"},
		"unknown person":   {claim("groups", "visitors"), "invite you"},
	} {
		s.acme.Set(func(b *ssotest.Behavior) {
			*b = ssotest.Behavior{
				Callback: b.Callback, Secret: ssotest.Secret, IDToken: ssotest.Claims{"email": "ada@example.com", "email_verified": true},
			}
			c.change(b)
		})
		tab := s.atProvider("/secrets").Follow("Continue")
		assert.Equal(t, "Sign in", tab.Text("h1"), name)
		assert.Len(t, tab.Texts("#problems li"), 1, name)
		assert.Contains(t, tab.Text("#problems"), c.want, name)
		assert.Equal(t, "/tools/agents/console/secrets", tab.Find("[name=next]").AttrOr("value", ""), name)
		for _, issued := range append(s.acme.Issued(), ssotest.Secret) {
			assert.NotContains(t, tab.HTML+s.Logs.String(), issued, name)
		}
	}
	assert.Zero(t, s.Count("sessions"))
}

func TestPasswordsWorkWhileTheProviderIsDown(t *testing.T) {
	t.Parallel()
	s := unclaimedSSOSite(t)
	s.claim()
	s.acme.Close()
	tab := s.atProvider("/secrets")
	assert.Contains(t, tab.Text("#problems"), "Acme is not answering")
	signIn(tab, password)
	assert.Equal(t, "/tools/agents/console/secrets", tab.URL.Path)
}

func TestCarriedTextWaitsWhileAnotherTabSignsIn(t *testing.T) {
	t.Parallel()
	s := newSSOSite(t)
	tab := s.atProvider("/agents/new?draft=" + creation.NewDraftID()).Follow("Continue")
	s.Exec(`DELETE FROM sessions`)
	lines := strings.Repeat("Täglich & <sorgfältig> 100%\n", 400)
	tab.Fill("AGENTS.md", lines).Press("#create").Press("Bring back my form")
	assert.Contains(t, tab.Text("#problems"), "Sign in first")

	newTab := *tab
	newTab.Follow(withAcme).Follow("Continue")
	assert.Equal(t, lines, tab.Press("Bring back my form").Value("AGENTS.md"))
}

func TestSingleSignOnIsOfferedOnlyWhereItIsSetUp(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Enroll(s.Admin)
	assert.NotContains(t, s.Visitor().Open("/sign-in").Text("main"), "Sign in with")
	for _, path := range []string{"/sign-in/sso", "/sign-in/sso/callback"} {
		assert.Contains(t, s.Visitor().Open(path).Text("#problems"), "no single sign-on")
	}
}
