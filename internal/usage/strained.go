package usage

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/db"
)

// ScopedBudget is a budget with the Agent or the Namespace that it binds.
type ScopedBudget struct {
	Budget
	Scope access.Resource
	Name  string
}

// Strained lists the budgets of every Namespace that warn or are spent. Its caller
// decides who may know of each.
func (s *Service) Strained(ctx context.Context) ([]ScopedBudget, error) {
	return db.All(ctx, s.DB, func(row db.Row) (b ScopedBudget, err error) {
		err = row.Scan(&b.Scope.Kind, &b.Scope.NamespaceID, &b.Scope.ID, &b.Name, &b.MonthlyTokens, &b.UsedTokens)
		b.assess()
		return b, err
	}, `
		WITH strained AS MATERIALIZED (
			SELECT * FROM (SELECT scope_id, monthly_tokens, `+usedSince+` AS used FROM budgets) WHERE used * 100 >= monthly_tokens * ?)
		SELECT 'namespace', id, id, name, monthly_tokens, used FROM strained CROSS JOIN namespaces ON id = scope_id
		UNION ALL
		SELECT 'agent', namespace_id, id, name, monthly_tokens, used FROM strained CROSS JOIN agents ON id = scope_id WHERE status = 'active'`,
		monthStart().Format(time.DateOnly), warnPercent)
}
