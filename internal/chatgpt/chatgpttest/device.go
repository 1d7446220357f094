package chatgpttest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

type state int

const (
	pending state = iota
	approved
	denied
	expired
	exchanged
)

// attempt is one device code, and the grant that it leads to.
type attempt struct {
	id, userCode   string
	code, verifier string
	state          state
}

// Approve plays a person who enters userCode and agrees.
func (s *Server) Approve(userCode string) { s.settle(userCode, approved) }

// Deny plays a person who enters userCode and declines.
func (s *Server) Deny(userCode string) { s.settle(userCode, denied) }

// Expire lets userCode run out.
func (s *Server) Expire(userCode string) { s.settle(userCode, expired) }

func (s *Server) settle(userCode string, outcome state) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.find(func(a *attempt) bool { return a.userCode == userCode && a.state == pending })
	require.NotNil(s.t, found, "no sign-in waits for the code %q", userCode)
	found.state = outcome
}

func (s *Server) find(matches func(*attempt) bool) *attempt {
	if i := slices.IndexFunc(s.attempts, matches); i >= 0 {
		return s.attempts[i]
	}
	return nil
}

func (s *Server) issueCode(r *http.Request) (int, object) {
	if fieldsOf(r)["client_id"] != clientID {
		return http.StatusBadRequest, refusal("invalid_client", "Unknown client")
	}
	letters := rand.Text()
	begun := &attempt{
		id: "deviceauth_" + rand.Text(), userCode: letters[:4] + "-" + letters[4:9],
		code: "ac_" + rand.Text(), verifier: oauth2.GenerateVerifier(),
	}
	s.attempts = append(s.attempts, begun)
	return http.StatusOK, object{"device_auth_id": begun.id, "user_code": begun.userCode, "interval": "1"}
}

func (s *Server) poll(r *http.Request) (int, object) {
	fields := fieldsOf(r)
	found := s.find(func(a *attempt) bool { return a.id == fields["device_auth_id"] && a.userCode == fields["user_code"] })
	switch {
	case found == nil, found.state == exchanged:
		return http.StatusForbidden, refusal("deviceauth_authorization_unknown", "Device authorization is unknown")
	case found.state == pending:
		return http.StatusForbidden, refusal("deviceauth_authorization_pending", "Device authorization is pending")
	case found.state == denied:
		return http.StatusBadRequest, object{"error": "authorization_declined"}
	case found.state == expired:
		return http.StatusBadRequest, object{"error": "expired_token"}
	default:
		return http.StatusOK, object{
			"authorization_code": found.code,
			"code_verifier":      found.verifier,
			"code_challenge":     oauth2.S256ChallengeFromVerifier(found.verifier),
		}
	}
}

// fieldsOf is empty unless the request is a JSON object of strings.
func fieldsOf(r *http.Request) map[string]string {
	var fields map[string]string
	_ = json.NewDecoder(r.Body).Decode(&fields)
	return fields
}
