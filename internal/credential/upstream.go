package credential

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"berth/internal/access"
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
	// Header is what authorizes a request.
	Header http.Header
}

// Open returns the way to a source's provider, for a request in the protocol
// api by an actor who may operate the source.
func (s *Service) Open(ctx context.Context, actor access.Actor, namespaceID, id string, api provider.API) (up Upstream, err error) {
	source, err := s.operated(ctx, actor, namespaceID, id)
	if err != nil {
		return up, err
	}
	if source.Type == ChatGPT {
		return s.openChatGPT(ctx, source)
	}
	key, err := s.keyOf(ctx, source)
	if err != nil {
		return up, err
	}
	if strings.Contains(key, "\n") {
		return up, fault.Invalid("", "The Secret of the Credential Source “%s” has several lines, so it is not a key. Replace its value", source.Name)
	}
	target := s.Connections.Providers.Resolve(provider.Target{Kind: source.Type.kind(), BaseURL: source.Config.BaseURL, API: api}, "")
	up.Type, up.Header = source.Type, http.Header{"Authorization": {"Bearer " + key}}
	if target.API == provider.Messages && source.Type != Bearer {
		target.BaseURL = strings.TrimSuffix(target.BaseURL, "/v1") + "/v1"
		up.Header = http.Header{"X-Api-Key": {key}}
	}
	if up.Base, err = url.Parse(target.BaseURL); err != nil {
		return up, err
	}
	up.Transport, err = s.Connections.Transport(ctx, source.registrant, target)
	return up, err
}

// keyOf keeps a replaced value from an address that was typed by someone who has
// lost the Secret. They may be the very reason that it was replaced.
func (s *Service) keyOf(ctx context.Context, source Source) (string, error) {
	key, generation, err := s.Secrets.Unseal(ctx, source.NamespaceID, source.SecretID())
	if err != nil || !source.Type.HasAddress() || generation == source.generation {
		return key, err
	}
	holds, err := s.Access.Allows(ctx, source.registrant, access.Operate, access.Secret(source.NamespaceID, source.SecretID()))
	if err == nil && !holds {
		return "", fault.New(fault.Forbidden, "The Secret of the Credential Source “%s” was replaced, and whoever chose its address may no longer use that Secret. Register it again", source.Name)
	}
	return key, err
}
