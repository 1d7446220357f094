package usage

import (
	"context"
	"fmt"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
)

const (
	// BudgetPath is the field that a refused budget names.
	BudgetPath = "/monthlyTokens"

	warnPercent = 80
	maxBudget   = 1_000_000_000_000_000
)

// State is how much of a budget is left.
type State string

// The states of a budget.
const (
	Within State = "ok"
	// Warning begins at 80%.
	Warning State = "warning"
	// Spent refuses model calls.
	Spent State = "spent"
)

func stateOf(used, budget int64) State {
	switch {
	case used >= budget:
		return Spent
	case used*100 >= budget*warnPercent:
		return Warning
	default:
		return Within
	}
}

// Budget is a limit on the tokens, in and out, of one calendar month.
type Budget struct {
	MonthlyTokens int64     `json:"monthlyTokens"`
	UsedTokens    int64     `json:"usedTokens"`
	State         State     `json:"state" enum:"ok,warning,spent"`
	ResetsAt      time.Time `json:"resetsAt"`

	scopeID string
}

// SetBudget gives scope a budget, for someone who may update it.
func (s *Service) SetBudget(ctx context.Context, actor access.Actor, scope access.Resource, monthlyTokens int64) (set Budget, err error) {
	err = s.change(ctx, actor, scope, fmt.Sprintf("Set the monthly budget to %d tokens", monthlyTokens), func(ctx context.Context) error {
		if monthlyTokens < 1 || monthlyTokens > maxBudget {
			return fault.Invalid(BudgetPath, "Monthly budget must be a whole number of tokens from 1 to a quadrillion")
		}
		if err := s.DB.Exec(ctx, `REPLACE INTO budgets (scope_id, monthly_tokens) VALUES (?, ?)`, scope.ID, monthlyTokens); err != nil {
			return err
		}
		set, err = db.Get(ctx, s.DB, nil, scanBudget, selectBudgets, monthStart().Format(time.DateOnly), scope.ID, scope.ID)
		return err
	})
	return set, err
}

// RemoveBudget lifts the budget of scope, if it has one.
func (s *Service) RemoveBudget(ctx context.Context, actor access.Actor, scope access.Resource) error {
	return s.change(ctx, actor, scope, "Removed the monthly budget", func(ctx context.Context) error {
		return s.DB.Exec(ctx, `DELETE FROM budgets WHERE scope_id = ?`, scope.ID)
	})
}

// Admit refuses an Agent's next call if its budget, or its Namespace's, is spent.
func (s *Service) Admit(ctx context.Context, namespaceID, agentID string) error {
	budgets, err := s.budgets(ctx, namespaceID, agentID)
	for _, b := range budgets {
		if b.State != Spent {
			continue
		}
		whose := access.KindAgent
		if b.scopeID == namespaceID {
			whose = access.KindNamespace
		}
		return fault.New(fault.RateLimited, "This %s has spent its monthly budget of %d tokens. Raise the budget in Berth, or wait until %s",
			whose.Label(), b.MonthlyTokens, b.ResetsAt.Format("2 January"))
	}
	return err
}

func (s *Service) change(ctx context.Context, actor access.Actor, scope access.Resource, detail string, write func(context.Context) error) error {
	return s.Access.Change(ctx, actor, access.Update, scope, func(ctx context.Context) error {
		if err := s.requireExists(ctx, scope); err != nil {
			return err
		}
		audit.Describe(ctx, string(access.Update), detail)
		return write(ctx)
	})
}

func (s *Service) requireExists(ctx context.Context, scope access.Resource) error {
	name, err := s.Access.NameOf(ctx, scope)
	if err == nil && name == "" {
		return access.Missing(scope.Kind)
	}
	return err
}

const (
	usedSince     = `(SELECT coalesce(sum(input_tokens + output_tokens), 0) FROM token_usage WHERE scope_id = budgets.scope_id AND day >= ?)`
	selectBudgets = `SELECT scope_id, monthly_tokens, ` + usedSince + ` FROM budgets WHERE scope_id IN (?, ?)`
)

// budgets returns those that bind the scope with that ID: its own and its Namespace's.
func (s *Service) budgets(ctx context.Context, namespaceID, id string) ([]Budget, error) {
	return db.All(ctx, s.DB, scanBudget, selectBudgets, monthStart().Format(time.DateOnly), namespaceID, id)
}

func scanBudget(row db.Row) (b Budget, err error) {
	err = row.Scan(&b.scopeID, &b.MonthlyTokens, &b.UsedTokens)
	b.assess()
	return b, err
}

func (b *Budget) assess() {
	b.State, b.ResetsAt = stateOf(b.UsedTokens, b.MonthlyTokens), monthStart().AddDate(0, 1, 0)
}
