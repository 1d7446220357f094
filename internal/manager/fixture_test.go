package manager_test

import (
	"context"
	"encoding/json"
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/checkout"
	"berth/internal/db"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/codex/codextest"
	"berth/internal/harness/harnesstest"
	"berth/internal/loopbacktest"
	"berth/internal/manager"
	"berth/internal/manager/managertest"
	"berth/internal/manager/policy"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/web/webtest"
)

// installs fetch the real runtimes, while there is still a network.
var installs = []func(context.Context) error{codextest.Install}

// Every test here runs git in a sandbox, which is too slow for -short.
func TestMain(m *testing.M) {
	harnesstest.RunIfStandIn()
	if flag.Parse(); !testing.Short() {
		loopbacktest.Main(m, installs...)
	}
}

type args = managertest.Args

// fixture is a served Berth with the repository "api", and an Agent that has it.
type fixture struct {
	*webtest.Site
	t      *testing.T
	driver *apptest.Interceptor
	api    repository.Repository
	agent  agent.Agent
	tool   managertest.Client
}

func newSite(t *testing.T, adjust func(*app.Parts)) *fixture {
	t.Helper()
	f := &fixture{t: t, driver: &apptest.Interceptor{}}
	f.Site = webtest.New(t, webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) {
		f.driver.Install(parts)
		adjust(parts)
	}}})
	f.api = f.Repository("api", gittest.New(t).Repo("api").URL)
	return f
}

// newFixture has a small process in the runtime's place, and the test calls the tool.
func newFixture(t *testing.T, rules policy.Rules) *fixture {
	t.Helper()
	t.Parallel()
	f := newSite(t, func(*app.Parts) {})
	f.agent = f.RunningAgentWith("Wren", repository.Read, "api")
	f.SetManagerPermissions(f.agent.ID, rules)
	f.tool = managertest.Connect(t, f.Site, f.agent.ID)
	return f
}

func allowingAll() policy.Rules {
	rules := policy.Rules{}
	for _, name := range policy.Names() {
		rules[name] = policy.Allow
	}
	return rules
}

// withSession makes a worktree as a person would, whose one session has answered.
func (f *fixture) withSession(agentID, name string) worktree.Card {
	f.t.Helper()
	card, err := f.Worktrees.Create(f.t.Context(), f.Admin, f.Namespace, agentID, worktree.Input{RepositoryRef: "api", Name: name, Task: "Look around"})
	require.NoError(f.t, err)
	return f.awaitAnswer(agentID, card.ID)
}

func (f *fixture) awaitAnswer(agentID, id string) worktree.Card {
	f.t.Helper()
	return f.AwaitCard(agentID, id, "its session to answer", func(c worktree.Card) bool {
		return len(c.Sessions) == 1 && c.Sessions[0].State == chat.Answered
	})
}

func (f *fixture) awaitRequest() manager.Request {
	f.t.Helper()
	return f.AwaitRequests(f.agent.ID, 1)[0]
}

func (f *fixture) decide(r manager.Request, approve bool) {
	f.t.Helper()
	_, err := f.Manager.Decide(f.t.Context(), f.Admin, f.Namespace, r.ID, approve)
	require.NoError(f.t, err)
}

// parts says which of a worktree's card, directory and branch exist, by asking the machine.
func (f *fixture) parts(w worktree.Worktree) []string {
	f.t.Helper()
	var parts []string
	if f.Count(`worktrees WHERE id = ?`, w.ID) > 0 {
		parts = append(parts, "card")
	}
	if _, exists := f.TryShell(w.AgentID, `test -e "$1"`, w.Directory); exists {
		parts = append(parts, "directory")
	}
	if f.Shell(w.AgentID, `git -C "$1" branch --list "$2"`, checkout.Dir(w.RepositoryID), w.Branch) != "" {
		parts = append(parts, "branch")
	}
	return parts
}

var whole = []string{"card", "directory", "branch"}

// calls lists the audit trail's records of the Agent's calls, oldest first.
func (f *fixture) calls() []string {
	f.t.Helper()
	records, err := db.All(f.t.Context(), f.DB, db.Column[string],
		`SELECT outcome || ' ' || detail FROM audit_events WHERE action = 'call-manager' AND actor_id = ? ORDER BY id`, f.agent.ServicePrincipalID)
	require.NoError(f.t, err)
	return records
}

func decoded[T any](t *testing.T, answer managertest.Answer) (result T) {
	t.Helper()
	require.False(t, answer.IsError, answer.Text)
	require.NoError(t, json.Unmarshal([]byte(answer.Text), &result))
	return result
}

// failed checks the code of a tool error, and returns its message.
func failed(t *testing.T, answer managertest.Answer, code manager.Code) string {
	t.Helper()
	var result struct{ Error manager.Error }
	require.NoError(t, json.Unmarshal([]byte(answer.Text), &result), answer.Text)
	assert.True(t, answer.IsError)
	require.Equal(t, code, result.Error.Code, answer.Text)
	return result.Error.Message
}

// validArgs are arguments with which an action would succeed on a card.
func validArgs(t *testing.T, action policy.Action, card worktree.Card) args {
	t.Helper()
	examples := args{
		"repository": "api", "task": "Tidy up", "text": "Go on", "section": "Done", "worktreeID": card.ID, "session": card.Sessions[0].ID,
	}
	valid := args{}
	for _, name := range action.Needs {
		require.Contains(t, examples, name, "a new argument needs an example")
		valid[name] = examples[name]
	}
	if action.Name == policy.Move {
		valid["worktreeID"] = card.ID
	}
	return valid
}
