package usage

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/db"
)

// ReportDays is how far back a report goes, today included. It covers any month.
const ReportDays = 31

// Entry is one model's tokens on one day.
type Entry struct {
	Day   string `json:"day" format:"date"`
	Model string `json:"model"`
	Tokens
}

// Report is the recent usage of an Agent or a Namespace.
type Report struct {
	// From is the first day that Entries cover.
	From    time.Time `json:"from"`
	Entries []Entry   `json:"entries"`
	// Month is the total of this calendar month.
	Month  Tokens  `json:"month"`
	Budget *Budget `json:"budget,omitempty"`
	// NamespaceState tells an Agent's readers whether its Namespace's budget will stop it.
	NamespaceState State `json:"namespaceBudgetState,omitempty"`
}

// Report returns the usage of scope to someone who may read it.
func (s *Service) Report(ctx context.Context, actor access.Actor, scope access.Resource) (r Report, err error) {
	if err := s.Access.Require(ctx, actor, access.Read, scope); err != nil {
		return r, err
	}
	if err := s.requireExists(ctx, scope); err != nil {
		return r, err
	}
	r.From = today().AddDate(0, 0, 1-ReportDays)
	r.Entries, err = db.All(ctx, s.DB, func(row db.Row) (e Entry, err error) {
		err = row.Scan(&e.Day, &e.Model, &e.Input, &e.Output)
		return e, err
	}, `SELECT day, model, input_tokens, output_tokens FROM token_usage WHERE scope_id = ? AND day >= ? ORDER BY day, model`,
		scope.ID, r.From.Format(time.DateOnly))
	if err != nil {
		return r, err
	}
	first := monthStart().Format(time.DateOnly)
	for _, e := range r.Entries {
		if e.Day >= first {
			r.Month = r.Month.Plus(e.Tokens)
		}
	}
	budgets, err := s.budgets(ctx, scope.NamespaceID, scope.ID)
	for _, b := range budgets {
		if b.scopeID == scope.ID {
			r.Budget = &b
		} else {
			r.NamespaceState = b.State
		}
	}
	return r, err
}

// Plus is the sum of two counts.
func (t Tokens) Plus(more Tokens) Tokens { return Tokens{t.Input + more.Input, t.Output + more.Output} }
