// Package chatgpttest stands in for ChatGPT in tests: the sign-in service that
// Codex uses, and the backend at which its tokens are spent.
package chatgpttest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"berth/internal/chatgpt"
	"berth/internal/provider/providertest"
)

// The one account that everybody signs in to.
const (
	AccountID = "7d1c0e52-3b8a-4f69-a2d4-9e5b6c8f1a03"
	Email     = "wren@example.com"
)

const (
	clientID    = "app_EMoamEEZ73f0CkXaXp7hrann"
	backendPath = "/backend-api/codex"
)

// Server is a running stand-in. It is safe for concurrent use.
type Server struct {
	AuthURL, BackendURL string
	// Model answers the calls that the backend lets through. Script it, and
	// read its requests, as usual.
	Model *providertest.Server

	t testing.TB

	mu       sync.Mutex
	down     bool
	lifetime time.Duration
	attempts []*attempt
	// access holds when each access token expires.
	access map[string]time.Time
	// refresh holds the code that refuses each refresh token, or "" if it works.
	refresh   map[string]string
	refreshes int
	catalogue catalogue
	appCalls  []string
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		Model: providertest.New(t, providertest.Options{}),
		t:     t, lifetime: time.Hour, access: map[string]time.Time{}, refresh: map[string]string{},
	}
	routes := http.NewServeMux()
	routes.Handle("POST /api/accounts/deviceauth/usercode", s.signInService(s.issueCode))
	routes.Handle("POST /api/accounts/deviceauth/token", s.signInService(s.poll))
	routes.Handle("POST /oauth/token", s.signInService(s.grant))
	// What Codex asks as it starts with a service account token: whose it is,
	// and which policies and models its workspace has.
	routes.Handle("GET /api/accounts/v1/user-auth-credential/whoami", s.lookup(object{
		"email": Email, "chatgpt_user_id": "user-wren", "chatgpt_account_id": AccountID,
		"chatgpt_plan_type": "business", "chatgpt_account_is_fedramp": false,
	}))
	routes.Handle("GET /backend-api/wham/config/bundle", s.lookup(object{}))
	routes.Handle("GET "+backendPath+"/models", s.lookup(object{"models": []object{}}))
	routes.HandleFunc("POST "+backendPath+"/responses", s.respond)
	routes.Handle("GET /backend-api/ps/plugins/list", s.pluginService(listPlugins))
	routes.Handle("POST /backend-api/ps/apps/batch", s.pluginService(describeApps))
	routes.Handle("/backend-api/ps/mcp", s.connectedApps())
	listener := httptest.NewServer(routes)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.AuthURL, s.BackendURL = listener.URL, listener.URL+backendPath
	return s
}

// Client returns a client of this server.
func (s *Server) Client() *chatgpt.Client {
	return &chatgpt.Client{AuthURL: s.AuthURL, BackendURL: s.BackendURL}
}

// SetDown begins or ends an outage of the sign-in service.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

type object = map[string]any

// signInService serves a route while holding the lock.
func (s *Server) signInService(route func(*http.Request) (int, object)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.down {
			http.Error(w, "upstream connect error", http.StatusServiceUnavailable)
			return
		}
		status, body := route(r)
		writeJSON(w, status, body)
	}
}

func refusal(code, message string) object {
	return object{"error": object{"message": message, "type": "invalid_request_error", "param": nil, "code": code}}
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has left
}
