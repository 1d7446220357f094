package catalog

import (
	"context"
	"strings"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/plugin"
	"berth/internal/secret"
)

// The fields that may hold a query's credential.
const (
	secretPath = "/secretRef"
	tokenPath  = "/accessToken"
)

// Discover returns a page of Codex's hosted catalogue. A rejected token is an
// invalid request, unlike a rate limit or an outage.
func (s *Service) Discover(ctx context.Context, actor access.Actor, namespaceID string, q Query) (Page, error) {
	if err := s.admit(ctx, actor, namespaceID, q); err != nil {
		return Page{}, err
	}
	if q.Harness != harness.Codex {
		return Page{}, fault.Invalid(harnessPath, "Only Codex has a hosted catalogue. The plugins of %s are all on the first page", q.Harness.Label())
	}
	token, err := s.token(ctx, actor, namespaceID, q)
	if err != nil {
		return Page{}, err
	}
	entries, next, err := s.ChatGPT.Plugins(ctx, token, q.Cursor)
	return Page{Plugins: append([]plugin.Entry{}, entries...), NextCursor: next}, q.locate(err)
}

func (s *Service) hosted(ctx context.Context, actor access.Actor, namespaceID string, q Query, id string) (plugin.Entry, error) {
	token, err := s.token(ctx, actor, namespaceID, q)
	if err != nil {
		return plugin.Entry{}, err
	}
	entry, err := s.ChatGPT.Plugin(ctx, token, id)
	return entry, q.locate(err)
}

func (s *Service) token(ctx context.Context, actor access.Actor, namespaceID string, q Query) (token string, err error) {
	switch {
	case q.SecretID != "":
		token, _, err = s.Secrets.Open(ctx, actor, namespaceID, q.SecretID)
	case strings.TrimSpace(q.Token) != "":
		token, err = secret.Clean("Access token", q.Token)
	default:
		err = fault.Invalid("", "Codex's catalogue needs a personal access token. Enter one, or choose its Secret")
	}
	if err == nil && strings.Contains(token, "\n") {
		err = fault.Invalid("", "This has several lines, so it is not an access token. Use another")
	}
	return token, fault.Move(err, q.credentialPath)
}

// locate puts the catalogue's rejection of a token at the field that gave it.
func (q Query) locate(err error) error {
	if !fault.Is(err, fault.InvalidRequest) {
		return err
	}
	return fault.Move(err, q.credentialPath)
}

func (q Query) credentialPath(string) string {
	if q.SecretID != "" {
		return secretPath
	}
	return tokenPath
}
