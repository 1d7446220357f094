package manager_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/checkout"
	"berth/internal/fault"
	"berth/internal/manager"
	"berth/internal/manager/policy"
	"berth/internal/repository"
	"berth/web/api/apitest"
)

type entry struct {
	WorktreeID, Name, Branch, State, Section string
	Changes                                  struct{ Files int }
	Sessions                                 []struct{ Session, State string }
}

type listing struct {
	Worktrees              []entry
	Repositories, Sections []string
}

func TestAnAgentWorksThroughAWorktreeAndEachCallIsAuditedAsItsOwn(t *testing.T) {
	f := newFixture(t, allowingAll())

	made := decoded[entry](t, f.tool.Call(policy.Create, args{"repository": "API", "task": "Fix the <b>tide</b> table", "baseBranch": ""}))
	id, session := made.WorktreeID, made.Sessions[0].Session
	card := f.awaitAnswer(f.agent.ID, id)
	assert.Equal(t, "Wren", card.CreatedBy)
	assert.Equal(t, whole, f.parts(card.Worktree))

	decoded[entry](t, f.tool.Call(policy.Prompt, args{"session": session, "text": "And the charts"}))
	turns, err := f.Worktrees.History(t.Context(), f.Admin, f.Namespace, f.agent.ID, id, session)
	require.NoError(t, err)
	assert.Equal(t, "And the charts", turns[1].Message)

	decoded[entry](t, f.tool.Call(policy.Stop, args{"session": session}))
	decoded[entry](t, f.tool.Call(policy.Move, args{"session": session, "section": "in review"}))
	f.Shell(f.agent.ID, `echo draft > "$1/notes.txt"`, card.Directory)
	listed := decoded[listing](t, f.tool.Call(policy.List, nil))
	require.Len(t, listed.Worktrees, 1)
	assert.Equal(t, []string{"api"}, listed.Repositories)
	assert.Equal(t, "In review", listed.Worktrees[0].Section)
	assert.Equal(t, card.Branch, listed.Worktrees[0].Branch)
	assert.Equal(t, 1, listed.Worktrees[0].Changes.Files)
	assert.NotEqual(t, "answering", listed.Worktrees[0].Sessions[0].State)

	assert.Contains(t, failed(t, f.tool.Call(policy.Delete, args{"worktreeID": id}), manager.HostError), "uncommitted")
	assert.Equal(t, whole, f.parts(card.Worktree))
	assert.Equal(t, "deleted", decoded[entry](t, f.tool.Call(policy.Delete, args{"worktreeID": id, "force": true})).State)
	assert.Empty(t, f.parts(card.Worktree))
	failed(t, f.tool.Call(policy.Delete, args{"worktreeID": id}), manager.UnknownSession)

	assert.Equal(t, strings.Split(strings.ReplaceAll(
		"succeeded create ID|succeeded prompt ID|succeeded stop ID|succeeded move ID|succeeded list|"+
			"refused delete ID: host_error|succeeded delete ID by force|refused delete: unknown_session", "ID", id), "|"), f.calls())
}

func TestAnotherAgentsWorktreeAndSessionAreUnknown(t *testing.T) {
	f := newFixture(t, policy.Default())
	other := f.RunningAgentWith("Heron", repository.Read, "api")
	theirs := f.withSession(other.ID, "Theirs")

	for _, rules := range []policy.Rules{policy.Default(), allowingAll()} {
		f.SetManagerPermissions(f.agent.ID, rules)
		for _, action := range policy.Actions() {
			if given := validArgs(t, action, theirs); given["worktreeID"] != nil || given["session"] != nil {
				assert.NotContains(t, failed(t, f.tool.Call(action.Name, given), manager.UnknownSession), "Theirs")
			}
		}
	}

	assert.Len(t, f.calls(), 8)
	assert.Empty(t, decoded[listing](t, f.tool.Call(policy.List, nil)).Worktrees)
	assert.Equal(t, whole, f.parts(theirs.Worktree))
}

func TestALockedWorktreeIsReportedAndARetryFinishes(t *testing.T) {
	f := newFixture(t, allowingAll())
	card := f.Worktree(f.agent.ID, "api", "Locked")
	f.Shell(f.agent.ID, `git -C "$1" worktree lock "$2"`, checkout.Dir(f.api.ID), card.ID)

	message := failed(t, f.tool.Call(policy.Delete, args{"worktreeID": card.ID, "force": true}), manager.HostError)

	assert.Contains(t, message, "worktree unlock")
	assert.Contains(t, message, card.Branch, "it says what is left")
	assert.Equal(t, whole, f.parts(card.Worktree))
	assert.Equal(t, "blocked", decoded[listing](t, f.tool.Call(policy.List, nil)).Worktrees[0].State)

	f.Shell(f.agent.ID, `git -C "$1" worktree unlock "$2"`, checkout.Dir(f.api.ID), card.ID)
	decoded[entry](t, f.tool.Call(policy.Delete, args{"worktreeID": card.ID}))
	assert.Empty(t, f.parts(card.Worktree))
}

func TestABadCallIsToldItsFixAndTroublesNobody(t *testing.T) {
	f := newFixture(t, policy.Default())

	for want, call := range map[string]struct {
		action policy.Name
		args   args
	}{
		"Set action to one of list, create": {"destroy", nil},
		"create needs task":                 {policy.Create, args{"repository": "api"}},
		"list does not take force":          {policy.List, args{"force": true}},
		"either worktreeID or session":      {policy.Move, args{"section": "Done"}},
		`unknown field "agentId"`:           {policy.List, args{"agentId": "agt_1"}},
		"force of type bool":                {policy.Delete, args{"worktreeID": "wt_1", "force": "yes"}},
		"no such repository":                {policy.Create, args{"repository": "web", "task": "Go"}},
	} {
		assert.Contains(t, failed(t, f.tool.Call(call.action, call.args), manager.InvalidRequest), want)
	}

	assert.Len(t, f.calls(), 7)
}

func TestOnlyARunningAgentsTokenOpensTheTool(t *testing.T) {
	f := newFixture(t, allowingAll())
	token, err := f.Agents.Token(t.Context(), f.agent.ID)
	require.NoError(t, err)
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"agent_manager","arguments":{"action":"list"}}}`
	anonymous := apitest.New(t, f.URL).With("Content-Type", "application/json").With("Accept", "application/json, text/event-stream")
	itself := anonymous.With("Authorization", "Bearer "+token)

	itself.Post(policy.Path, list).Expect(http.StatusOK)
	itself.Get(policy.Path).Expect(http.StatusMethodNotAllowed)
	itself.Post(policy.Path, strings.Repeat(" ", 1<<20)+list).Refused(fault.PayloadTooLarge)
	itself.Get("/namespaces/" + f.Namespace + "/approvals").Refused(fault.Unauthenticated)

	f.StopAgent(f.agent.ID)
	for _, client := range []apitest.Client{anonymous, anonymous.WithKey(f.APIKey(f.Admin)), anonymous.WithCookie(f.SessionCookie(f.Admin)), itself} {
		client.Post(policy.Path, list).Refused(fault.Unauthenticated)
	}
	assert.Len(t, f.calls(), 1)
}
