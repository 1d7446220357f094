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

// lookup gives one answer to anyone with a live access token.
func (s *Server) lookup(answer object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			writeJSON(w, http.StatusOK, answer)
		}
	}
}

// admit refuses a request whose access token is not live.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if isBearer && time.Now().Before(s.access[token]) {
		return true
	}
	writeJSON(w, http.StatusUnauthorized, refusal("token_expired", "Provided authentication token is expired"))
	return false
}

// respond hands a call that the backend would accept to the Model.
func (s *Server) respond(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || !s.admit(w, r) {
		return
	}
	switch problem := problemWith(body); {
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
