// Package session keeps a person signed in from one request to the next. The
// cookie holds only a token; the session itself is a row that can be revoked.
package session

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/gorilla/securecookie"
	"github.com/gorilla/sessions"

	"berth/internal/access"
	"berth/internal/account"
)

// CookieName is the name of the session cookie.
const CookieName = "berth_session"

const (
	tokenKey = "token"
	flashKey = "flash"
)

// Store reads and writes the session cookie.
type Store struct {
	cookies  *sessions.CookieStore
	accounts *account.Service
}

// NewStore returns a Store whose cookie is signed with key and is sent only to publicURL.
func NewStore(accounts *account.Service, key []byte, publicURL *url.URL) *Store {
	cookies := sessions.NewCookieStore()
	cookies.Options = &sessions.Options{
		Path:     cmp.Or(publicURL.EscapedPath(), "/"),
		Secure:   publicURL.Scheme == "https",
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}
	cookies.Codecs = []securecookie.Codec{securecookie.New(key, nil).SetSerializer(textValues{})}
	cookies.MaxAge(int(account.SessionLifetime.Seconds()))
	return &Store{cookies: cookies, accounts: accounts}
}

// Session is one request's view of the cookie.
type Session struct {
	store  *Store
	r      *http.Request
	cookie *sessions.Session
}

// Of reads a request's cookie. One that is missing or forged is simply empty.
func (s *Store) Of(r *http.Request) Session {
	cookie, _ := s.cookies.New(r, CookieName)
	return Session{s, r, cookie}
}

// Actor returns who is signed in, or [access.ErrAnonymous]. It asks the database
// each time, so a long stream can notice that its session has ended.
func (s Session) Actor() (access.Actor, error) {
	return s.store.accounts.SessionActor(s.r.Context(), s.Token())
}

// Begin signs the browser in with a session's token.
func (s Session) Begin(w http.ResponseWriter, token string) error {
	s.cookie.Values = map[any]any{tokenKey: token}
	return s.cookie.Save(s.r, w)
}

// End signs person out, on the server and in the browser.
func (s Session) End(w http.ResponseWriter, person access.Actor) error {
	if err := s.store.accounts.SignOut(s.r.Context(), person, s.Token()); err != nil {
		return err
	}
	s.cookie.Options.MaxAge = -1
	return s.cookie.Save(s.r, w)
}

// Flash leaves a message for the next page, in place of any unread one.
func (s Session) Flash(w http.ResponseWriter, message string) error {
	s.cookie.Values[flashKey] = message
	return s.cookie.Save(s.r, w)
}

// TakeFlash returns the message left by [Session.Flash], once.
func (s Session) TakeFlash(w http.ResponseWriter) (string, error) {
	message, found := s.cookie.Values[flashKey].(string)
	if !found {
		return "", nil
	}
	delete(s.cookie.Values, flashKey)
	return message, s.cookie.Save(s.r, w)
}

// Token names the session, and is as secret as the cookie.
func (s Session) Token() string {
	token, _ := s.cookie.Values[tokenKey].(string)
	return token
}

// textValues writes a cookie's strings as JSON. The default, gob, compiles a
// decoder for every request.
type textValues struct{}

func (textValues) Serialize(values any) ([]byte, error) {
	texts := map[string]any{}
	for key, value := range values.(map[any]any) {
		texts[key.(string)] = value
	}
	return json.Marshal(texts)
}

func (textValues) Deserialize(encoded []byte, values any) error {
	var texts map[string]string
	err := json.Unmarshal(encoded, &texts)
	for key, text := range texts {
		(*values.(*map[any]any))[key] = text
	}
	return err
}
