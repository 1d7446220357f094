package repository

import (
	"cmp"
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/fault"
)

// defaultUsername is what GitHub documents for a token. GitLab and Gitea take any.
const defaultUsername = "x-access-token"

// Upstream is the way to a repository's host. Its Token must reach nothing else.
type Upstream struct {
	URL string
	// Token is empty for a public repository.
	Username, Token string
	// Transport connects as far as whoever chose the URL may reach.
	Transport http.RoundTripper
}

// Open is for the Git Proxy, which has authorized the request.
func (s *Service) Open(ctx context.Context, r Repository) (up Upstream, err error) {
	up = Upstream{URL: r.URL, Username: cmp.Or(r.Username, defaultUsername)}
	if r.SecretRef != nil {
		if up.Token, _, err = s.Secrets.Unseal(ctx, r.NamespaceID, r.SecretID()); err != nil {
			return up, err
		}
	}
	up.Transport, err = s.Connections.TransportToTyped(ctx, r.registrant)
	return up, err
}

// Propose returns the repository that actor could register with these settings,
// so that it can be tried first. It stores nothing.
func (s *Service) Propose(ctx context.Context, actor access.Actor, namespaceID string, settings Settings) (Repository, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Repository(namespaceID, "")); err != nil {
		return Repository{}, err
	}
	address, addressErr := s.reachable(ctx, actor, settings.URL)
	settings.URL = address
	proposed := Repository{NamespaceID: namespaceID, Input: Input{Settings: settings}, registrant: actor}
	return proposed, fault.Join(addressErr, s.requireToken(ctx, actor, namespaceID, settings.SecretRef))
}

// reachable returns a typed URL as it is stored, if actor may reach it. It may
// wait on the network, so it comes before a transaction.
func (s *Service) reachable(ctx context.Context, actor access.Actor, typed string) (string, error) {
	address, err := NormalizeURL(typed)
	if err != nil {
		return "", err
	}
	return address, s.Connections.PermitTyped(ctx, actor, URLPath, address)
}
