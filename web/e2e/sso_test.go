package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/sso/ssotest"
)

func TestSigningInAtAProviderOnAnotherSite(t *testing.T) {
	acme := ssotest.New(t)
	// To a browser localhost and 127.0.0.1 are different sites, as Berth and its provider are.
	listen := freeAddress(t)
	berth := "http://" + strings.Replace(listen, "127.0.0.1", "localhost", 1) + "/tools/agents"
	acme.Set(func(b *ssotest.Behavior) {
		b.Callback, b.Secret, b.IDToken["email"] = berth+"/console/sign-in/sso/callback", "", email
	})
	s := startServer(t, "--listen", listen, "--public-url", berth,
		"--oidc-issuer", acme.URL, "--oidc-client-id", acme.Settings().ClientID, "--oidc-name", "Acme")
	p := newPage(t)
	p.createAdministrator(s.welcomeLink)
	p.click("Sign out")
	p.see("Sign in with Acme")
	p.inspect("sign-in-sso")

	p.open(berth + "/console/secrets")
	p.click("Sign in with Acme")
	p.click("Continue")
	p.seeIn("h1", "Secrets")
	require.NotEmpty(t, acme.Issued())
	for _, issued := range acme.Issued() {
		assert.NotContains(t, s.log.String(), issued)
	}
}
