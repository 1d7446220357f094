package slacktest

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Each kind of trouble lets some more calls through first, and replaces any earlier trouble.

// RateLimit answers 429 for the given seconds, counted from the first call that it refuses.
func (s *Server) RateLimit(after, seconds int) {
	ends := sync.OnceValue(func() time.Time { return time.Now().Add(time.Duration(seconds) * time.Second) })
	s.disturb(after, func(_ int, w http.ResponseWriter, _ *http.Request) bool {
		if time.Now().After(ends()) {
			return false
		}
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		reply(w, http.StatusTooManyRequests, failure("ratelimited"))
		return true
	})
}

// Outage answers the given number of calls with 503 and a page of HTML.
func (s *Server) Outage(after, calls int) {
	s.disturb(after, func(nth int, w http.ResponseWriter, _ *http.Request) bool {
		if nth <= calls {
			http.Error(w, "<html><body>Server error</body></html>", http.StatusServiceUnavailable)
		}
		return nth <= calls
	})
}

// WantTeam answers as Slack does to an app that is installed for a whole organization.
func (s *Server) WantTeam(after int) {
	s.disturb(after, func(_ int, w http.ResponseWriter, r *http.Request) bool {
		isMissing := r.FormValue("team_id") == ""
		if isMissing {
			reply(w, http.StatusOK, failure("missing_argument"))
		}
		return isMissing
	})
}

// Hold leaves calls unanswered until release is called.
func (s *Server) Hold(after int) (release func()) {
	released := make(chan struct{})
	s.disturb(after, func(_ int, _ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-released:
		case <-s.closed:
		case <-r.Context().Done():
		}
		return false
	})
	return sync.OnceFunc(func() { close(released) })
}

func (s *Server) disturb(after int, answer func(nth int, w http.ResponseWriter, r *http.Request) bool) {
	s.locked(func() {
		spared := s.calls + after
		s.trouble = func(call int, w http.ResponseWriter, r *http.Request) bool {
			return call > spared && answer(call-spared, w, r)
		}
	})
}
