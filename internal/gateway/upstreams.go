package gateway

import (
	"context"
	"sync"

	"berth/internal/credential"
	"berth/internal/provider"
)

// upstreams keeps the sources that were opened during one epoch. The database
// begins a new epoch with any change that could alter such an answer, and every
// call reads the epoch, so none is served from a stale one.
type upstreams struct {
	mu     sync.Mutex
	epoch  int64
	opened map[opening]credential.Upstream
}

type opening struct {
	principalID, sourceID string
	api                   provider.API
}

// open spares most calls the four queries that would delay their first token.
func (g *Gateway) open(ctx context.Context, from caller, api provider.API) (credential.Upstream, error) {
	key := opening{from.principal.ID, from.sourceID, api}
	if up, ok := g.upstreams.get(from.epoch, key); ok {
		return up, nil
	}
	up, err := g.Sources.Open(ctx, from.principal, from.namespaceID, from.sourceID, api)
	// A ChatGPT token also ends with time.
	if err == nil && up.Type != credential.ChatGPT {
		g.upstreams.put(from.epoch, key, up)
	}
	return up, err
}

func (u *upstreams) get(epoch int64, key opening) (credential.Upstream, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	up, ok := u.opened[key]
	return up, ok && epoch == u.epoch
}

func (u *upstreams) put(epoch int64, key opening, up credential.Upstream) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.opened == nil || epoch != u.epoch {
		u.epoch, u.opened = epoch, map[opening]credential.Upstream{}
	}
	u.opened[key] = up
}
