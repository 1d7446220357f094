package agent

import (
	"context"
	"crypto/rand"
	"crypto/sha256"

	"berth/internal/db"
	"berth/internal/fault"
)

// An Agent's token is what it shows to Berth. It lasts from a deploy until the
// Agent is stopped, so a version that outlives a failed deploy can still use it.

// IssueToken gives an Agent a token unless it has one. It is part of a deploy.
func (s *Service) IssueToken(ctx context.Context, agentID string) error {
	token := "berth-agent-" + rand.Text()
	return s.DB.Exec(ctx, `INSERT INTO agent_tokens (agent_id, token_hash, sealed_token) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
		agentID, hashOf(token), s.Sealer.Seal(agentID, []byte(token)))
}

// Token returns an Agent's token, or nothing if it has none.
func (s *Service) Token(ctx context.Context, agentID string) (string, error) {
	sealed, err := db.Get(ctx, s.DB, nil, db.Column[[]byte], `SELECT sealed_token FROM agent_tokens WHERE agent_id = ?`, agentID)
	if sealed == nil {
		return "", err
	}
	token, err := s.Sealer.Open(agentID, sealed)
	return string(token), err
}

// RevokeToken ends an Agent's token, if it has one.
func (s *Service) RevokeToken(ctx context.Context, agentID string) error {
	return s.DB.Exec(ctx, `DELETE FROM agent_tokens WHERE agent_id = ?`, agentID)
}

var errUnknownToken error = fault.New(fault.Unauthenticated, "Berth does not know this token. An Agent's token works only while the Agent is deployed")

// Identify returns the Agent whose token that is.
func (s *Service) Identify(ctx context.Context, token string) (Agent, error) {
	return db.Get(ctx, s.DB, errUnknownToken, s.scan, selectAgents+` WHERE a.id = (SELECT agent_id FROM agent_tokens WHERE token_hash = ?)`, hashOf(token))
}

func hashOf(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
