package sso_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/account"
	"berth/internal/sso"
	"berth/internal/sso/ssotest"
)

const callback = "http://127.0.0.1/callback"

// approve goes as far as the provider's reply.
func approve(t *testing.T, acme *ssotest.Provider, settings sso.Settings) (*sso.Client, sso.Attempt, url.Values) {
	t.Helper()
	acme.Set(func(b *ssotest.Behavior) { b.Callback = callback })
	client, err := sso.New(settings)
	require.NoError(t, err)
	attempt, address, err := client.Begin(t.Context(), callback)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	reply, err := acme.Client().Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	page, err := goquery.NewDocumentFromReader(reply.Body)
	require.NoError(t, err)
	back, err := url.Parse(page.Find("a").AttrOr("href", ""))
	require.NoError(t, err)
	return client, attempt, back.Query()
}

func identify(t *testing.T, acme *ssotest.Provider, settings sso.Settings) account.Identity {
	t.Helper()
	client, attempt, reply := approve(t, acme, settings)
	who, err := client.Finish(t.Context(), callback, attempt, reply)
	require.NoError(t, err)
	return who
}

func TestAnIssuerIsTheSameHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	acme := ssotest.New(t)
	for _, actual := range []string{"", "/"} {
		acme.Set(func(b *ssotest.Behavior) { b.IssuerSuffix = actual })
		for _, typed := range []string{"", "/", " ", "/.well-known/openid-configuration"} {
			settings := acme.Settings()
			settings.Issuer += typed
			assert.Equal(t, acme.URL, identify(t, acme, settings).Issuer)
		}
	}

	acme.Set(func(b *ssotest.Behavior) { b.IssuerSuffix = "/other" })
	client, err := sso.New(acme.Settings())
	require.NoError(t, err)
	_, _, err = client.Begin(t.Context(), callback)
	require.ErrorContains(t, err, "correct --oidc-issuer")
}

func TestClaimsAreReadInTheShapesThatProvidersSend(t *testing.T) {
	t.Parallel()
	type claims = ssotest.Claims
	const ada = "ada@example.com"
	staff := []string{"staff"}
	for name, c := range map[string]struct {
		claim             string
		idToken, userInfo claims
		want              account.Identity
	}{
		"a list":          {"", claims{"groups": []any{"staff", 7, "/a/b"}}, nil, account.Identity{Groups: []string{"staff", "/a/b"}}},
		"one string":      {"", claims{"groups": "Site staff"}, nil, account.Identity{Groups: []string{"Site staff"}}},
		"nested":          {"access.my.app.roles", claims{"access": claims{"my.app": claims{"roles": staff}}}, nil, account.Identity{Groups: staff}},
		"named by a URL":  {"https://example.com/groups", claims{"https://example.com/groups": staff}, nil, account.Identity{Groups: staff}},
		"an empty list":   {"", claims{"groups": []string{}}, claims{"groups": staff}, account.Identity{}},
		"only userinfo":   {"", nil, claims{"groups": staff, "email": ada, "email_verified": true}, account.Identity{Email: ada, EmailVerified: true, Groups: staff}},
		"a quoted true":   {"", claims{"email": ada, "email_verified": "true"}, nil, account.Identity{Email: ada, EmailVerified: true}},
		"Entra ID":        {"", claims{"email": ada, "xms_edov": true}, claims{"email": ada}, account.Identity{Email: ada, EmailVerified: true}},
		"two audiences":   {"", claims{"aud": []string{"project", "berth"}, "azp": "berth"}, nil, account.Identity{}},
		"nothing said":    {"", claims{"email": ada}, nil, account.Identity{Email: ada}},
		"verified, apart": {"", claims{"email": ada}, claims{"email_verified": true}, account.Identity{Email: ada}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			acme := ssotest.New(t)
			acme.Set(func(b *ssotest.Behavior) { b.IDToken, b.UserInfo = c.idToken, c.userInfo })
			settings := acme.Settings()
			settings.GroupsClaim = c.claim
			c.want.Issuer, c.want.Subject = acme.URL, "ada"
			assert.Equal(t, c.want, identify(t, acme, settings))
		})
	}
}

func TestAPublicClientsCodeWorksOnceAndOnlyWithItsVerifier(t *testing.T) {
	t.Parallel()
	acme := ssotest.New(t)
	acme.Set(func(b *ssotest.Behavior) { b.Secret = "" })
	client, attempt, reply := approve(t, acme, acme.Settings())
	_, err := client.Finish(t.Context(), callback, attempt, reply)
	require.NoError(t, err)
	_, err = client.Finish(t.Context(), callback, attempt, reply)
	require.ErrorContains(t, err, "did not complete")

	_, other, reply := approve(t, acme, acme.Settings())
	other.Verifier = attempt.Verifier
	_, err = client.Finish(t.Context(), callback, other, reply)
	require.ErrorContains(t, err, "did not complete")
}

func TestScopesMayBeSeparatedEitherWay(t *testing.T) {
	t.Parallel()
	settings := ssotest.New(t).Settings()
	for typed, want := range map[string]string{"": "openid email profile", "email, groups": "openid email groups", "email openid": "email openid"} {
		settings.Scopes = typed
		client, err := sso.New(settings)
		require.NoError(t, err)
		_, address, err := client.Begin(t.Context(), callback)
		require.NoError(t, err)
		assert.Contains(t, address, "&scope="+url.QueryEscape(want)+"&")
	}
}

func TestUnusableSettingsAreRefusedWithTheFix(t *testing.T) {
	t.Parallel()
	for settings, want := range map[sso.Settings]string{
		{ClientID: "berth"}:                                  "needs --oidc-issuer",
		{Issuer: "https://id.example.com"}:                   "needs --oidc-client-id",
		{Issuer: "id.example.com", ClientID: "berth"}:        "must look like https://",
		{Issuer: "http://id.example.com", ClientID: "berth"}: "must start with https://",
	} {
		_, err := sso.New(settings)
		assert.ErrorContains(t, err, want)
	}
}
