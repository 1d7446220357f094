package session

import (
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/sessions"

	"berth/internal/fault"
	"berth/internal/sso"
)

const (
	// attemptLifetime is how long someone has to sign in at the provider.
	attemptLifetime = 10 * time.Minute
	// maxNext keeps the cookie within what browsers store.
	maxNext = 1024
)

var errNoAttempt = fault.New(fault.Forbidden, "That sign-in took too long, or began in another browser. Start it again")

// KeepAttempt remembers a single sign-on attempt, and where the person was going.
// Each attempt has its own cookie, so that tabs do not spoil each other's.
func (s Session) KeepAttempt(w http.ResponseWriter, attempt sso.Attempt, next string) error {
	if len(next) > maxNext {
		next, _, _ = strings.Cut(next[:maxNext], "?")
	}
	cookie := s.attemptCookie(attempt.State)
	cookie.Options.MaxAge = int(attemptLifetime.Seconds())
	cookie.Values = map[any]any{"nonce": attempt.Nonce, "verifier": attempt.Verifier, "next": next, "began": time.Now().Format(time.RFC3339)}
	return cookie.Save(s.r, w)
}

// TakeAttempt returns what [Session.KeepAttempt] kept under state, once.
func (s Session) TakeAttempt(w http.ResponseWriter, state string) (attempt sso.Attempt, next string, err error) {
	cookie := s.attemptCookie(state)
	text := func(key string) string {
		value, _ := cookie.Values[key].(string)
		return value
	}
	if began, err := time.Parse(time.RFC3339, text("began")); err != nil || time.Since(began) > attemptLifetime {
		return attempt, "", errNoAttempt
	}
	attempt, next = sso.Attempt{State: state, Nonce: text("nonce"), Verifier: text("verifier")}, text("next")
	cookie.Options.MaxAge, cookie.Values = -1, nil
	return attempt, next, cookie.Save(s.r, w)
}

// attemptCookie is empty if it is missing or forged. The signature covers the
// name, and so the state.
func (s Session) attemptCookie(state string) *sessions.Session {
	cookie, _ := s.store.cookies.New(s.r, "berth_sso_"+state)
	return cookie
}
