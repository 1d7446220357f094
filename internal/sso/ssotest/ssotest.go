// Package ssotest is an OpenID provider on loopback. As OpenID Connect Core and
// RFC 7636 require, it checks the client, the redirect URI and the PKCE verifier,
// and takes each code once.
package ssotest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"

	"berth/internal/sso"
)

const (
	clientID = "berth"
	keyID    = "current"
)

// Secret is the client secret at first. It has characters that must be escaped.
const Secret = "s3cret+/ of Berth"

// Claims are the members of an ID token or of a userinfo reply.
type Claims = map[string]any

// Behavior is how the provider is set up, and who is signed in to it.
type Behavior struct {
	// Callback is the one registered redirect URI.
	Callback string
	// Secret is empty for a public client.
	Secret string
	// IssuerSuffix ends the issuer's name, after the provider's URL.
	IssuerSuffix string
	// IDToken and UserInfo add to the standard claims, or replace them.
	IDToken, UserInfo Claims
	// Error is sent back in place of a code.
	Error string
	// ExpiredCodes makes every code too old, and WrongKey every signature another key's.
	ExpiredCodes, WrongKey bool
	// Broken is the path of an endpoint that answers 503.
	Broken string
}

// Provider is a running provider. Its page has the link "Continue".
type Provider struct {
	*httptest.Server
	key, otherKey *ecdsa.PrivateKey

	mu       sync.Mutex
	behavior Behavior
	grants   map[string]grant
	tokens   map[string]Claims
	issued   []string
}

// New starts a provider that ends with the test. Ada is signed in to it.
func New(tb testing.TB) *Provider {
	tb.Helper()
	p := &Provider{key: newKey(tb), otherKey: newKey(tb), grants: map[string]grant{}, tokens: map[string]Claims{}}
	p.behavior = Behavior{Secret: Secret, IDToken: Claims{"email": "ada@example.com", "email_verified": true}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", p.describe)
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.exchange)
	mux.HandleFunc("GET /userinfo", p.userInfo)
	mux.HandleFunc("GET /favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.Handle("GET /keys", &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: keyID, Algorithm: oidc.ES256}}})
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if r.URL.Path == p.behavior.Broken {
			http.Error(w, "Could not handle "+r.Header.Get("Authorization"), http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	tb.Cleanup(p.Close)
	return p
}

// Settings are those with which Berth can use the provider, as "Acme".
func (p *Provider) Settings() sso.Settings {
	p.mu.Lock()
	defer p.mu.Unlock()
	return sso.Settings{Issuer: p.URL, ClientID: clientID, ClientSecret: p.behavior.Secret, Name: "Acme"}
}

// Set changes what the provider does from now on.
func (p *Provider) Set(change func(*Behavior)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.behavior)
}

// Issued lists every code and token so far.
func (p *Provider) Issued() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.issued
}

func (p *Provider) describe(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, Claims{
		"issuer": p.URL + p.behavior.IssuerSuffix, "jwks_uri": p.URL + "/keys",
		"authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "userinfo_endpoint": p.URL + "/userinfo",
		"response_types_supported": []string{"code"}, "subject_types_supported": []string{"public"},
		"id_token_signing_alg_values_supported": []string{oidc.ES256}, "code_challenge_methods_supported": []string{"S256"},
	})
}

func newKey(tb testing.TB) *ecdsa.PrivateKey {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(tb, err)
	return key
}

func reply(w http.ResponseWriter, status int, body Claims) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has left needs no answer.
}
