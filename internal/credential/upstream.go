package credential

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"berth/internal/access"
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/provider"
)

// Upstream is where a source leads, with its credential as it is now. It must
// reach nothing but the request that it is for.
type Upstream struct {
	Type Type
	// Base is what routes such as /responses are added to.
	Base      *url.URL
	Transport http.RoundTripper
	// Header is what authorizes a request, and Key the part of it that is secret.
	Header http.Header
	Key    string
}

// Open returns the way to a source's provider, for a request in the protocol
// api by an actor who may operate the source.
func (s *Service) Open(ctx context.Context, actor access.Actor, namespaceID, id string, api provider.API) (up Upstream, err error) {
	source, err := s.operated(ctx, actor, namespaceID, id)
	if err != nil {
		return up, err
	}
	if up.Key, err = s.Secrets.Unseal(ctx, namespaceID, source.SecretID()); err != nil {
		return up, err
	}
	if strings.Contains(up.Key, "\n") {
		return up, fault.Invalid("", "The Secret of the Credential Source “%s” has several lines, so it is not a key. Replace its value", source.Name)
	}
	target := s.Connections.Providers.Resolve(provider.Target{Kind: source.Type.kind(), BaseURL: source.Config.BaseURL, API: api}, "")
	up.Type, up.Header = source.Type, http.Header{"Authorization": {"Bearer " + up.Key}}
	if target.API == provider.Messages && source.Type != Bearer {
		target.BaseURL = strings.TrimSuffix(target.BaseURL, "/v1") + "/v1"
		up.Header = http.Header{"X-Api-Key": {up.Key}}
	}
	if up.Base, err = url.Parse(target.BaseURL); err != nil {
		return up, err
	}
	up.Transport, err = s.Connections.Transport(ctx, source.registrant, target)
	return up, err
}

// Try makes one minimal call to the model of target, for an actor who may
// operate the source. It fails as [connection.Service.Try] does.
func (s *Service) Try(ctx context.Context, actor access.Actor, namespaceID, id string, target provider.Target) error {
	source, err := s.operated(ctx, actor, namespaceID, id)
	if err == nil {
		err = source.Serves(target)
	}
	if err != nil {
		return fault.Under(connection.KeyPath, err)
	}
	key, err := s.Secrets.Unseal(ctx, namespaceID, source.SecretID())
	if err != nil {
		return err
	}
	if source.Type.HasAddress() {
		// The address as the gateway will use it.
		if target.BaseURL, err = provider.NormalizeBaseURL(target.BaseURL, target.API); err != nil {
			return err
		}
	}
	return s.Connections.Try(ctx, source.registrant, target, key)
}
