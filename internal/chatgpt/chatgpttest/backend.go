package chatgpttest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"time"
)

// whoami tells Codex which account a service account token belongs to.
func (s *Server) whoami(r *http.Request) (int, object) {
	if !s.isLive(r) {
		return http.StatusUnauthorized, refusal("token_expired", "Provided authentication token is expired")
	}
	return http.StatusOK, object{
		"email": Email, "chatgpt_user_id": "user-wren", "chatgpt_account_id": AccountID,
		"chatgpt_plan_type": "business", "chatgpt_account_is_fedramp": false,
	}
}

// isLive checks a request's access token. The caller holds the lock.
func (s *Server) isLive(r *http.Request) bool {
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return isBearer && time.Now().Before(s.access[token])
}

// respond hands a call that the backend would accept to the Model.
func (s *Server) respond(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has left
	}
	s.mu.Lock()
	live := s.isLive(r)
	s.mu.Unlock()

	switch problem := problemWith(body); {
	case !live:
		writeJSON(w, http.StatusUnauthorized, refusal("token_expired", "Provided authentication token is expired"))
	case r.Header.Get("Chatgpt-Account-Id") != AccountID:
		writeJSON(w, http.StatusUnauthorized, object{"detail": "Unauthorized"})
	case problem != "":
		writeJSON(w, http.StatusBadRequest, object{"detail": problem})
	default:
		r.Body = io.NopCloser(bytes.NewReader(body))
		(&httputil.ReverseProxy{Rewrite: s.toModel}).ServeHTTP(w, r)
	}
}

func (s *Server) toModel(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(s.Model.URL, "://")
	r.Out.URL.Path = "/v1/responses"
}

// problemWith applies the rules that the backend has beyond OpenAI's API.
func problemWith(body []byte) string {
	var asked object
	switch {
	case json.Unmarshal(body, &asked) != nil:
		return "Bad Request"
	case asked["stream"] != true:
		return "Stream must be set to true"
	case asked["store"] != false:
		return "Store must be set to false"
	case asked["max_output_tokens"] != nil:
		return "Unsupported parameter: max_output_tokens"
	default:
		return ""
	}
}
