// Package gateway is the Credential Gateway: the proxy that lets an Agent use a
// key without holding it.
//
// The Agent's runtime gets a placeholder and Berth's address. For each request
// the gateway checks the placeholder, the Agent's grant and its budgets, adds
// the credential as it is at that moment, and forwards to the source's host
// alone. Of the reply it keeps the token counts and nothing else.
package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"log/slog"
	"net/url"
	"strings"

	"berth/internal/access"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/provider"
	"berth/internal/usage"
)

// Path is where the gateway is, relative to Berth's own address.
const Path = "/gateway"

// Gateway serves the routes beneath [Path], which the caller strips.
type Gateway struct {
	DB      *db.DB
	Sources *credential.Service
	Usage   *usage.Service
	Log     *slog.Logger

	upstreams upstreams
}

// BaseURL is what a runtime that reaches Berth at berthURL gets as the base URL
// of target's provider. A typed address keeps its path, and only its host changes.
func BaseURL(berthURL string, target provider.Target) string {
	root := strings.TrimRight(berthURL, "/") + Path
	switch target.Kind {
	case provider.Anthropic:
		return root
	case provider.Compatible:
		// An address that does not parse is one that no source serves.
		base, _ := provider.NormalizeBaseURL(target.BaseURL, target.API)
		if parsed, err := url.Parse(base); err == nil {
			return root + parsed.EscapedPath()
		}
	case provider.OpenAI, provider.Echo:
	}
	return root + version
}

// Issue returns a new placeholder for an Agent, and ends its last one. It is
// part of a deploy, which has authorized already.
func (g *Gateway) Issue(ctx context.Context, agentID, sourceID string) (placeholder string, err error) {
	placeholder = "berth-placeholder-" + rand.Text()
	return placeholder, g.DB.Exec(ctx, `REPLACE INTO placeholders (agent_id, source_id, token_hash) VALUES (?, ?, ?)`,
		agentID, sourceID, hash(placeholder))
}

// Revoke ends an Agent's placeholder, if it has one.
func (g *Gateway) Revoke(ctx context.Context, agentID string) error {
	return g.DB.Exec(ctx, `DELETE FROM placeholders WHERE agent_id = ?`, agentID)
}

// caller is the Agent that a placeholder stands for.
type caller struct {
	principal                      access.Actor
	namespaceID, agentID, sourceID string
	epoch                          int64
}

var errUnknown error = fault.New(fault.Unauthenticated, "Berth's Credential Gateway does not know this key. Deploy the Agent again")

func (g *Gateway) identify(ctx context.Context, placeholder string) (caller, error) {
	return db.Get(ctx, g.DB, errUnknown, func(row db.Row) (c caller, err error) {
		err = row.Scan(&c.principal.ID, &c.principal.Name, &c.namespaceID, &c.agentID, &c.sourceID, &c.epoch)
		return c, err
	}, `
		SELECT principal_id, name, namespace_id, id, placeholders.source_id, (SELECT epoch FROM gateway_epoch)
		FROM placeholders JOIN agents ON id = agent_id WHERE token_hash = ?`,
		hash(placeholder))
}

func hash(placeholder string) []byte {
	sum := sha256.Sum256([]byte(placeholder))
	return sum[:]
}
