package attention

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"berth/internal/access"
	"berth/internal/usage"
)

// strainedBudgets counts a warning and a spent budget as two occurrences, each once a month.
func (s *Service) strainedBudgets(ctx context.Context) (entries []Entry, err error) {
	budgets, err := s.Usage.Strained(ctx)
	for _, b := range budgets {
		e := Entry{
			ID:   idOf("budget", b.Scope.ID, b.ResetsAt.Format(time.DateOnly), string(b.State)),
			Kind: BudgetWarning, NamespaceID: b.Scope.NamespaceID, Remedy: RaiseBudget, isFor: readsNamespace,
		}
		whose := "The Namespace " + quote(b.Name)
		if b.Scope.Kind == access.KindAgent {
			whose, e.AgentID, e.AgentName, e.isFor = quote(b.Name), b.Scope.ID, b.Name, whoMay(access.Read, b.Scope.ID)
		}
		used := fmt.Sprintf("%s of %s tokens are used. ", humanize.Comma(b.UsedTokens), humanize.Comma(b.MonthlyTokens))
		if resets := b.ResetsAt.Format("2 January"); b.State == usage.Spent {
			e.Title, e.Detail = whose+" has spent its monthly budget", used+"Model calls are refused until "+resets+", unless the budget is raised"
		} else {
			e.Title, e.Detail = whose+" is close to its monthly budget", used+"Once all are, model calls are refused until "+resets
		}
		entries = append(entries, e)
	}
	return entries, err
}

func readsNamespace(_ context.Context, v *viewer) (bool, error) {
	return v.onAll.Has(access.Read, access.KindNamespace), nil
}
