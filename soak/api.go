package soak

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// What the soak reads of the API's replies. The shapes are its own, so that it
// depends on what is sent and not on how Berth decides that.
type (
	resource struct{ ID, Name string }
	secret   struct {
		ID         string
		Ref        json.RawMessage
		Generation int
	}
	agent struct {
		ID, Name, ConfigurationID, ServicePrincipalID string
		DesiredRuntimeState, ActiveRevisionID         string
		Runtime                                       struct{ Status, Reason string }
		RepositoryAccess                              struct{ Repositories []json.RawMessage }
	}
	configuration struct {
		ID         string
		Generation int
		Values     json.RawMessage
	}
	// progress is a version's, or a provisioning's.
	progress struct {
		ID, WorkID, AgentID, Status string
		Canceled                    bool
		Error                       struct{ Message string }
	}
	// stateful is a worktree, a deletion, or an Agent in the trash.
	stateful struct{ ID, Name, State, Branch string }
	binding  struct{ SubjectID, ResourceID string }
)

func (p progress) isOver() bool { return p.Status == "succeeded" || p.Status == "failed" }

type request struct {
	method, path, idempotencyKey string
	body                         object
}

// statusError is a reply that is not a success.
type statusError struct {
	status int
	body   string
}

func (e *statusError) Error() string { return fmt.Sprintf("%d %s", e.status, e.body) }

func hasStatus(err error, status int) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && failure.status == status
}

// isRefusal reports whether Berth said that it did nothing. After any other failure, it may have.
func isRefusal(err error) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && failure.status < http.StatusInternalServerError
}

// call is [site.send] for a path in the Namespace.
func (s *site) call(method, path string, body object, data any) error {
	return s.send(request{method: method, path: s.namespace + path, body: body}, data)
}

func (s *site) get(path string, data any) error { return s.call("GET", path, nil, data) }

// list reads one page, which is more than the soak makes of anything.
func (s *site) list(path string, items any) error { return s.get(path+"?limit=500", items) }

// send makes one request, and decodes the reply's data unless that is nil.
func (s *site) send(r request, data any) error {
	reply, err := s.exchange(r)
	if r.method != "GET" {
		s.recent.add(fmt.Sprintf("%s %s %s: %v", time.Now().Format("15:04:05.000"), r.method, strings.TrimPrefix(r.path, s.namespace), err))
	}
	if hasStatus(err, http.StatusInternalServerError) {
		s.notice(unexplained, "%s %s: %v", r.method, r.path, err)
	}
	if err != nil || data == nil {
		return err
	}
	return json.Unmarshal(reply, &struct{ Data any }{data})
}

func (s *site) exchange(r request) ([]byte, error) {
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return nil, err
		}
	}
	sent, err := http.NewRequestWithContext(s.t.Context(), r.method, serverURL+r.path, &body)
	if err != nil {
		return nil, err
	}
	sent.Header = http.Header{"X-Api-Key": {s.apiKey}, "Content-Type": {"application/json"}, "Idempotency-Key": {r.idempotencyKey}}
	response, err := s.http.Do(sent)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	s.overhear("the reply to "+r.method+" "+r.path, string(reply))
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		return nil, &statusError{response.StatusCode, string(reply)}
	}
	return reply, err
}

// follow reads path until what it says is over.
func follow[State any](s *site, path string, isOver func(State) bool) (state State, err error) {
	ended := until(func() bool {
		state = *new(State)
		err = s.get(path, &state)
		return err != nil || isOver(state)
	})
	if !ended {
		s.notice(stuck, "%s stays at %+v", path, state)
		return state, errors.New("no end")
	}
	return state, err
}
