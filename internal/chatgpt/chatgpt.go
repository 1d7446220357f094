// Package chatgpt signs in to ChatGPT as Codex does on a machine with no
// browser, keeps that sign-in fresh, and reads Codex's catalogue of plugins.
//
// The flow resembles OAuth's device grant but is OpenAI's own: once a person
// has entered the code, a poll yields an authorization code and its PKCE
// verifier, which an ordinary OAuth exchange turns into tokens. The package
// stores nothing, and no error holds a token or the service's own words.
package chatgpt

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"berth/internal/fault"
)

// OpenAI's addresses, unless the Installation has others.
const (
	DefaultAuthURL = "https://auth.openai.com"
	// DefaultBackendURL is the base URL of a Responses API that only streams.
	DefaultBackendURL = "https://chatgpt.com/backend-api/codex"
)

const (
	// clientID is Codex's public OAuth client, to which the backend is open.
	clientID = "app_EMoamEEZ73f0CkXaXp7hrann"
	// callTimeout bounds each method of a Client.
	callTimeout = 30 * time.Second
)

// The outcomes that callers act on. All but ErrPending come inside a fault.
var (
	ErrPending   = errors.New("the code has not been entered yet")
	ErrExpired   = errors.New("the code has expired")
	ErrDenied    = errors.New("the sign-in was declined")
	ErrSignedOut = errors.New("the sign-in can no longer be refreshed")
)

// Client calls OpenAI's sign-in service. Every field has a default, and a
// Client is safe for concurrent use.
type Client struct {
	AuthURL, BackendURL string
	HTTP                *http.Client
}

// Backend is the base URL at which [Tokens] are spent, with no trailing slash.
func (c Client) Backend() string {
	return strings.TrimRight(cmp.Or(c.BackendURL, DefaultBackendURL), "/")
}

// Service is the parent of [Client.Backend], under which ChatGPT serves a
// workspace's policies and plugins.
func (c Client) Service() string { return strings.TrimSuffix(c.Backend(), "/codex") }

func (c Client) auth(path string) string {
	return strings.TrimRight(cmp.Or(c.AuthURL, DefaultAuthURL), "/") + path
}

// httpClient follows no redirect, which would hand a token to whoever it names.
func (c Client) httpClient() *http.Client {
	client := *cmp.Or(c.HTTP, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client
}

func unavailable(cause error) error {
	return fault.New(fault.DependencyUnavailable, "ChatGPT's sign-in service is not answering as it should. Try again in a moment").Because(cause)
}
