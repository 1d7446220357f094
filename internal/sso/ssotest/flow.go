package ssotest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// grant is what a code stands for.
type grant struct{ challenge, nonce string }

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	if asked.Get("client_id") != clientID || asked.Get("redirect_uri") != p.behavior.Callback {
		http.Error(w, "Unknown client or redirect URI", http.StatusBadRequest)
		return
	}
	answer := url.Values{"state": {asked.Get("state")}}
	switch {
	case asked.Get("response_type") != "code" || asked.Get("code_challenge_method") != "S256":
		answer.Set("error", "invalid_request")
	case !slices.Contains(strings.Fields(asked.Get("scope")), oidc.ScopeOpenID):
		answer.Set("error", "invalid_scope")
	case p.behavior.Error != "":
		answer.Set("error", p.behavior.Error)
	default:
		code := p.issue(rand.Text())
		p.grants[code] = grant{asked.Get("code_challenge"), asked.Get("nonce")}
		answer.Set("code", code)
	}
	_, _ = fmt.Fprintf(w, `<!doctype html><title>Acme</title><main><a href="%s">Continue</a></main>`, html.EscapeString(p.behavior.Callback+"?"+answer.Encode()))
}

func (p *Provider) exchange(w http.ResponseWriter, r *http.Request) {
	if !p.knowsClient(r) {
		reply(w, http.StatusUnauthorized, Claims{"error": "invalid_client"})
		return
	}
	code := r.PostFormValue("code")
	granted, found := p.grants[code]
	delete(p.grants, code)
	proof := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
	if !found || p.behavior.ExpiredCodes || r.PostFormValue("grant_type") != "authorization_code" ||
		r.PostFormValue("redirect_uri") != p.behavior.Callback || base64.RawURLEncoding.EncodeToString(proof[:]) != granted.challenge {
		reply(w, http.StatusBadRequest, Claims{"error": "invalid_grant", "error_description": "Cannot use the code " + code})
		return
	}
	now := time.Now()
	claims := Claims{"iss": p.URL + p.behavior.IssuerSuffix, "sub": "ada", "aud": clientID, "nonce": granted.nonce, "iat": now.Unix(), "exp": now.Add(time.Hour).Unix()}
	maps.Copy(claims, p.behavior.IDToken)
	payload, err := json.Marshal(claims)
	if err != nil {
		reply(w, http.StatusInternalServerError, Claims{"error": "server_error"})
		return
	}
	key := p.key
	if p.behavior.WrongKey {
		key = p.otherKey
	}
	accessToken, idToken := p.issue(rand.Text()), p.issue(oidctest.SignIDToken(key, keyID, oidc.ES256, string(payload)))
	p.tokens[accessToken] = Claims{"sub": claims["sub"]}
	reply(w, http.StatusOK, Claims{"access_token": accessToken, "token_type": "Bearer", "expires_in": 3600, "id_token": idToken})
}

func (p *Provider) knowsClient(r *http.Request) bool {
	if id, secret, basic := r.BasicAuth(); basic {
		return id == clientID && secret != "" && secret == url.QueryEscape(p.behavior.Secret)
	}
	return r.PostFormValue("client_id") == clientID && r.PostFormValue("client_secret") == p.behavior.Secret
}

func (p *Provider) userInfo(w http.ResponseWriter, r *http.Request) {
	claims, found := p.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !found {
		reply(w, http.StatusUnauthorized, Claims{"error": "invalid_token"})
		return
	}
	maps.Copy(claims, p.behavior.UserInfo)
	reply(w, http.StatusOK, claims)
}

func (p *Provider) issue(value string) string {
	p.issued = append(p.issued, value)
	return value
}
