package chatgpttest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/chatgpt"
)

// SignIn goes through a whole sign-in, for a test that begins after one.
func (s *Server) SignIn() chatgpt.Tokens {
	attempt, err := s.Client().Begin(s.t.Context())
	require.NoError(s.t, err)
	s.Approve(attempt.UserCode)
	tokens, err := s.Client().Poll(s.t.Context(), attempt)
	require.NoError(s.t, err)
	return tokens
}

// ServiceAccountToken issues a token that needs no sign-in and no refresh.
func (s *Server) ServiceAccountToken() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := "at-" + rand.Text()
	s.access[token] = time.Now().AddDate(1, 0, 0)
	return token
}

// SetLifetime says how long the access tokens of later grants last.
func (s *Server) SetLifetime(lifetime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lifetime = lifetime
}

// RevokeAccess ends every access token early. A refresh still works.
func (s *Server) RevokeAccess() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access)
}

// SignOut ends every token.
func (s *Server) SignOut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access)
	clear(s.refresh)
}

// Refreshes counts the refreshes that have succeeded.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

func (s *Server) grant(r *http.Request) (int, object) {
	if r.PostFormValue("client_id") != clientID {
		return http.StatusBadRequest, refusal("invalid_client", "Unknown client")
	}
	switch r.PostFormValue("grant_type") {
	case "authorization_code":
		return s.exchange(r)
	case "refresh_token":
		return s.rotate(r.PostFormValue("refresh_token"))
	default:
		return http.StatusBadRequest, object{"error": "unsupported_grant_type"}
	}
}

func (s *Server) exchange(r *http.Request) (int, object) {
	found := s.find(func(a *attempt) bool {
		return a.state == approved && a.code == r.PostFormValue("code") && a.verifier == r.PostFormValue("code_verifier")
	})
	if found == nil || r.PostFormValue("redirect_uri") != "http://"+r.Host+"/deviceauth/callback" {
		return http.StatusBadRequest, object{"error": "invalid_grant"}
	}
	found.state = exchanged
	return http.StatusOK, s.issueTokens()
}

// rotate repeats a refused token, so that a test can show that it does not leak.
func (s *Server) rotate(token string) (int, object) {
	code, known := s.refresh[token]
	if !known {
		code = "refresh_token_invalidated"
	}
	if code != "" {
		return http.StatusUnauthorized, refusal(code, "This refresh token cannot be used: "+token)
	}
	s.refresh[token] = "refresh_token_reused"
	s.refreshes++
	return http.StatusOK, s.issueTokens()
}

func (s *Server) issueTokens() object {
	expiry := time.Now().Add(s.lifetime)
	const authClaim = "https://api.openai.com/auth"
	account := object{"chatgpt_account_id": AccountID, "chatgpt_plan_type": "pro"}
	access, refresh := jwt(object{"exp": expiry.Unix(), authClaim: account}), "rt_"+rand.Text()
	s.access[access], s.refresh[refresh] = expiry, ""
	return object{
		"token_type": "bearer", "access_token": access, "refresh_token": refresh, "expires_in": int(s.lifetime.Seconds()),
		"id_token": jwt(object{"email": Email, authClaim: account}),
	}
}

// jwt has a random signature, which no client checks.
func jwt(claims object) string {
	payload, _ := json.Marshal(claims)
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(payload) + "." + rand.Text()
}
