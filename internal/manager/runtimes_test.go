package manager_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/fault"
	"berth/internal/harness/codex/codextest"
	"berth/internal/manager/policy"
	"berth/internal/provider/providertest"
	"berth/internal/repository"
	"berth/internal/worktree"
)

// scripted is an Agent on a real runtime, whose model calls the tool as the test says.
type scripted struct {
	*fixture
	// toolCall spells a call as that runtime names the tool.
	toolCall func(arguments string) providertest.Reply
}

func codexCall(arguments string) providertest.Reply {
	return providertest.NamespacedToolCall("mcp__berth", policy.Tool, arguments)
}

func (s scripted) deploy(values json.RawMessage) {
	s.t.Helper()
	var err error
	s.agent, err = s.Agents.Create(s.t.Context(), s.Admin, s.Namespace, agent.Input{
		Name: "Wren", ConfigurationID: s.Configuration(values, nil).ID,
		Options: agent.Options{
			HarnessAuth:        apptest.KeyFrom(s.Namespace, s.Secret("Key", apptest.Key).ID),
			RepositoryAccess:   &repository.Access{DefaultProfile: repository.Read, Repositories: []repository.Choice{{Ref: "api"}}},
			ManagerPermissions: policy.Rules{"agent_manager": policy.Allow, "create": policy.Allow},
		},
	})
	require.NoError(s.t, err)
	require.Nil(s.t, s.Deploy(s.agent.ID).Error)
	s.AwaitStatus(s.agent.ID, agent.Running)
}

// begin starts a turn in which the model makes one call.
func (s scripted) begin(arguments string) chat.Turn {
	s.t.Helper()
	s.Provider.Script(s.toolCall(arguments))
	turn, err := s.Chats.Send(s.t.Context(), s.Admin, s.Namespace, s.agent.ID, chat.Input{Message: "Use your tool"})
	require.NoError(s.t, err)
	return turn
}

// told waits for the end of a turn, and returns what the model was told of its call.
func (s scripted) told(turn chat.Turn) (output string) {
	s.t.Helper()
	turn, err := s.Chats.Follow(s.t.Context(), s.Admin, s.Namespace, s.agent.ID, turn, func(chat.Turn) {})
	require.NoError(s.t, err)
	require.Equal(s.t, chat.Answered, turn.State, turn.Failure)
	assert.Empty(s.t, turn.Approvals, "the runtime asks nobody itself")
	// A session that the call began may have asked the model since.
	for _, request := range s.Provider.Requests() {
		if latest := request.ToolOutput(); latest != "" {
			output = latest
		}
	}
	return output
}

func (s scripted) create(name string) worktree.Card {
	s.t.Helper()
	output := s.told(s.begin(`{"action":"create","repository":"api","task":"` + name + `"}`))
	all, err := s.Worktrees.LoadAll(s.t.Context(), s.agent.ID)
	require.NoError(s.t, err)
	require.NotEmpty(s.t, all, output)
	made := all[len(all)-1]
	require.Equal(s.t, name, made.Name, output)
	assert.Contains(s.t, output, made.ID)
	return s.awaitAnswer(s.agent.ID, made.ID)
}

func (s scripted) deleteOnceApproved(card worktree.Card) (output string) {
	s.t.Helper()
	turn := s.begin(`{"action":"delete","worktreeID":"` + card.ID + `"}`)
	request := s.awaitRequest()
	assert.Equal(s.t, whole, s.parts(card.Worktree))
	s.decide(request, true)
	return s.told(turn)
}

func (s scripted) managesItsWorktrees() {
	t := s.t
	s.SetScripts(s.api.ID, "", "sleep 600")
	first, second := s.create("Fix the tides"), s.create("Draw the charts")
	listed := s.told(s.begin(`{"action":"list"}`))
	assert.Contains(t, listed, first.Branch)
	assert.Contains(t, listed, second.Branch)

	assert.Contains(t, s.deleteOnceApproved(first), "deleted")
	assert.Empty(t, s.parts(first.Worktree))
	assert.Equal(t, whole, s.parts(second.Worktree))

	// Stop answer takes a request back.
	turn := s.begin(`{"action":"delete","worktreeID":"` + second.ID + `"}`)
	s.awaitRequest()
	require.NoError(t, s.Chats.Stop(t.Context(), s.Admin, s.Namespace, s.agent.ID, turn.Session))
	s.AwaitRequests(s.agent.ID, 0)

	require.NoError(t, s.Worktrees.StartScript(t.Context(), s.Admin, s.Namespace, s.agent.ID, second.ID))
	mend := s.driver.Fail(apptest.BeforeStopGroup, fault.New(fault.DependencyUnavailable, "The Agent's process 41 (sleep) will not stop"))
	defer mend()
	output := s.deleteOnceApproved(second)
	assert.Contains(t, output, "host_error")
	assert.Contains(t, output, "process 41 (sleep) will not stop")
	assert.Equal(t, whole, s.parts(second.Worktree))

	token, err := s.Agents.Token(t.Context(), s.agent.ID)
	require.NoError(t, err)
	assert.NotContains(t, s.Provider.LastRequest().Body, token)
}

func TestRealCodexManagesItsWorktrees(t *testing.T) {
	t.Parallel()
	s := scripted{newSite(t, func(parts *app.Parts) { parts.Codex = codextest.Installed(t) }), codexCall}
	s.deploy(apptest.CodexValues(apptest.OpenAIModel()))

	s.managesItsWorktrees()

	s.SetManagerPermissions(s.agent.ID, policy.Rules{"*": policy.Deny})
	require.Nil(t, s.Deploy(s.agent.ID).Error)
	calls := len(s.calls())
	s.told(s.begin(`{"action":"list"}`))
	assert.Len(t, s.calls(), calls, "an Agent that is denied everything is not offered the tool")
}
