package connection

import (
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/provider"
)

// Transport carries requests to target, as far as actor's typed addresses may reach.
func (s *Service) Transport(ctx context.Context, actor access.Actor, target provider.Target) (http.RoundTripper, error) {
	reach, err := s.reachOf(ctx, actor)
	return s.Providers.Transport(target, reach), err
}
