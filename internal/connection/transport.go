package connection

import (
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/provider"
)

// Transport carries requests to target, as far as actor's typed addresses may reach.
func (s *Service) Transport(ctx context.Context, actor access.Actor, target provider.Target) (http.RoundTripper, error) {
	reach, err := s.reachOf(ctx, actor)
	return s.Providers.Transport(target, reach), err
}

// TransportToTyped is [Service.Transport] for an address that is not a provider's.
func (s *Service) TransportToTyped(ctx context.Context, actor access.Actor) (http.RoundTripper, error) {
	return s.Transport(ctx, actor, provider.Target{Kind: provider.Compatible})
}

// PermitTyped is [Service.Permit] for such an address, typed in the field at path.
func (s *Service) PermitTyped(ctx context.Context, actor access.Actor, path, address string) error {
	err := s.Permit(ctx, actor, provider.Target{Kind: provider.Compatible, BaseURL: address})
	return fault.Move(err, func(string) string { return path })
}
