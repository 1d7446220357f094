package console

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"berth/internal/access"
	"berth/templates/agents"
)

func budgetAgent(r *request) error {
	return r.saveBudget(access.Agent(r.namespaceID, r.id()), r.links().Agent(r.id(), ""), r.renderOverview)
}

func budgetNamespace(r *request) error {
	return r.saveBudget(access.Namespace(r.id()), r.links().Namespace(r.id(), ""), func(refusal error) error {
		return r.renderNamespace(nil, nil, refusal)
	})
}

// saveBudget sets the posted budget of scope, or lifts it if the field is empty.
// It then shows page, or else the refusal.
func (r *request) saveBudget(scope access.Resource, page string, refuse func(error) error) (err error) {
	message := "Saved the budget"
	if typed := strings.TrimSpace(r.posted(agents.BudgetField)); typed == "" {
		message, err = "There is no budget now", r.app.Usage.RemoveBudget(r.ctx, r.actor, scope)
	} else {
		_, err = r.app.Usage.SetBudget(r.ctx, r.actor, scope, tokensIn(typed))
	}
	switch {
	case isDenial(err):
		return err
	case err != nil:
		return refuse(err)
	}
	return r.done(message, page)
}

// usage loads the card of scope, whose form posts to action.
func (r *request) usage(scope access.Resource, action string, refusal error) (view agents.UsageView, err error) {
	view = agents.UsageView{Kind: scope.Kind, Typed: r.posted(agents.BudgetField), Problems: r.problemsOf(refusal)}
	if r.may(access.Update, scope) {
		view.Action = action
	}
	view.Report, err = r.app.Usage.Report(r.ctx, r.actor, scope)
	return view, err
}

var (
	grouped    = regexp.MustCompile(`^\d{1,3}([,._'\pZ]\d{3})+$`)
	separators = regexp.MustCompile(`\D`)
	shortened  = regexp.MustCompile(`^(\d{1,6}(?:\.\d{1,3})?) ?([kmb])$`)
	multiples  = map[string]float64{"k": 1e3, "m": 1e6, "b": 1e9}
)

// tokensIn reads a count as people write one: 2500000, 2,500,000 or 2.5M.
// Anything else is 0, which no budget can be.
func tokensIn(typed string) int64 {
	if parts := shortened.FindStringSubmatch(strings.ToLower(typed)); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64) // The pattern admits only numbers.
		return int64(math.Round(number * multiples[parts[2]]))
	}
	if grouped.MatchString(typed) {
		typed = separators.ReplaceAllString(typed, "")
	}
	count, err := strconv.ParseInt(typed, 10, 64)
	if err != nil {
		return 0
	}
	return count
}
