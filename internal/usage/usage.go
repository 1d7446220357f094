// Package usage counts the tokens that pass through the gateway, and keeps
// Agents and Namespaces to their monthly budgets. Days and months are UTC's.
package usage

import (
	"context"
	"log/slog"
	"time"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/naming"
)

// Service holds the operations on usage and budgets. Their scope is an Agent or
// a Namespace.
type Service struct {
	DB     *db.DB
	Access *access.Control
	Log    *slog.Logger
}

// Tokens are what a provider says that it read and wrote.
type Tokens struct {
	Input  int64 `json:"inputTokens"`
	Output int64 `json:"outputTokens"`
}

// Total is what counts against a budget.
func (t Tokens) Total() int64 { return t.Input + t.Output }

// Record adds a call to today's count. It is for the gateway, which has
// authorized the call.
func (s *Service) Record(ctx context.Context, namespaceID, agentID, model string, used Tokens) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		// An Agent that was deleted during its call still counts for its Namespace.
		err := s.DB.Exec(ctx, `
			INSERT INTO token_usage (scope_id, day, model, input_tokens, output_tokens)
			SELECT id, ?3, ?4, ?5, ?6 FROM (SELECT id FROM namespaces WHERE id = ?1 UNION ALL SELECT id FROM agents WHERE id = ?2) WHERE true
			ON CONFLICT DO UPDATE SET input_tokens = input_tokens + ?5, output_tokens = output_tokens + ?6`,
			namespaceID, agentID, today().Format(time.DateOnly), naming.Shorten(model, naming.MaxLength), used.Input, used.Output)
		if err != nil {
			return err
		}
		return s.warn(ctx, namespaceID, agentID, used.Total())
	})
}

// warn logs each budget that the latest tokens have moved into another state.
func (s *Service) warn(ctx context.Context, namespaceID, agentID string, latest int64) error {
	budgets, err := s.budgets(ctx, namespaceID, agentID)
	for _, b := range budgets {
		if b.State != stateOf(b.UsedTokens-latest, b.MonthlyTokens) {
			s.Log.WarnContext(ctx, "token budget", "state", b.State, "of", b.scopeID, "used", b.UsedTokens, "budget", b.MonthlyTokens)
		}
	}
	return err
}

func today() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) }

func monthStart() time.Time {
	day := today()
	return day.AddDate(0, 0, 1-day.Day())
}
