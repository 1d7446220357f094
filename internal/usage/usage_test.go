package usage_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/usage"
)

func TestMain(m *testing.M) { apptest.Main(m) }

type fixture struct {
	*apptest.Berth
	t                *testing.T
	agent, namespace access.Resource
}

func start(t *testing.T) fixture {
	t.Helper()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	return fixture{b, t, access.Agent(b.Namespace, b.Agent("Triage").ID), access.Namespace(b.Namespace)}
}

func (f fixture) spend(model string, input, output int64) {
	f.t.Helper()
	require.NoError(f.t, f.Usage.Record(f.t.Context(), f.Namespace, f.agent.ID, model, usage.Tokens{Input: input, Output: output}))
}

func (f fixture) budget(scope access.Resource, tokens int64) {
	f.t.Helper()
	_, err := f.Usage.SetBudget(f.t.Context(), f.Admin, scope, tokens)
	require.NoError(f.t, err)
}

func (f fixture) report(scope access.Resource) usage.Report {
	f.t.Helper()
	report, err := f.Usage.Report(f.t.Context(), f.Admin, scope)
	require.NoError(f.t, err)
	return report
}

func (f fixture) admit() error { return f.Usage.Admit(f.t.Context(), f.Namespace, f.agent.ID) }

func TestCallsAddUpByModelAndDay(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.spend("owl", 1, 2)
	f.Exec(`UPDATE token_usage SET day = date(day, '-1 day')`)
	f.spend("owl", 10, 20)
	f.spend("owl", 100, 200)
	f.spend("wren", 5, 0)

	for _, scope := range []access.Resource{f.agent, f.namespace} {
		var counts []usage.Tokens
		for _, entry := range f.report(scope).Entries {
			counts = append(counts, entry.Tokens)
		}
		assert.Equal(t, []usage.Tokens{{Input: 1, Output: 2}, {Input: 110, Output: 220}, {Input: 5}}, counts)
	}
}

func TestABudgetWarnsAtFourFifthsAndRefusesWhenSpent(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.budget(f.agent, 100)

	for _, step := range []struct {
		tokens   int64
		state    usage.State
		warnings int
	}{{79, usage.Within, 0}, {1, usage.Warning, 1}, {19, usage.Warning, 1}, {1, usage.Spent, 2}} {
		require.NoError(t, f.admit())
		f.spend("owl", 0, step.tokens)
		assert.Equal(t, step.state, f.report(f.agent).Budget.State)
		assert.Equal(t, step.warnings, strings.Count(f.Logs.String(), "token budget"))
	}

	faulttest.Require(t, f.admit(), fault.RateLimited)
	require.NoError(t, f.Usage.RemoveBudget(t.Context(), f.Admin, f.agent))
	assert.NoError(t, f.admit())
}

func TestLastMonthDoesNotCount(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.budget(f.agent, 100)
	f.spend("owl", 100, 0)

	f.Exec(`UPDATE token_usage SET day = date(day, 'start of month', '-1 day')`)

	require.NoError(t, f.admit())
	assert.Zero(t, f.report(f.agent).Month)
}

func TestDeletingAnAgentGivesItsNamespaceNothingBack(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.budget(f.agent, 1000)
	f.budget(f.namespace, 100)
	f.spend("owl", 90, 0)
	assert.Equal(t, usage.Warning, f.report(f.agent).NamespaceState)

	f.DeleteAgent(f.agent.ID)
	f.spend("owl", 0, 10) // A call that was under way.

	assert.Equal(t, usage.Spent, f.report(f.namespace).Budget.State)
	assert.Zero(t, f.Count("token_usage WHERE scope_id = ?", f.agent.ID)+f.Count("budgets WHERE scope_id = ?", f.agent.ID))
}

func TestAnAgentsOwnerCannotLiftItsNamespacesBudget(t *testing.T) {
	t.Parallel()
	f := start(t)
	owner := f.Actor("Owner", access.Owner, f.agent)
	f.budget(f.namespace, 100)
	f.spend("owl", 100, 0)

	_, err := f.Usage.SetBudget(t.Context(), owner, f.agent, 1000)

	require.NoError(t, err)
	faulttest.Require(t, f.Usage.RemoveBudget(t.Context(), owner, f.namespace), fault.Forbidden)
	faulttest.Require(t, f.Usage.RemoveBudget(t.Context(), owner, access.Agent(f.Namespace, f.Namespace)), fault.Forbidden)
	faulttest.Require(t, f.Usage.RemoveBudget(t.Context(), f.Admin, access.Agent(f.Namespace, f.Namespace)), fault.NotFound)
	assert.Contains(t, faulttest.Require(t, f.admit(), fault.RateLimited), "This Namespace")
	assert.Equal(t, 1, f.Count("audit_events WHERE actor_id = ? AND detail = 'Set the monthly budget to 1000 tokens'", owner.ID))
}
