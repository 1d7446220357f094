package codex_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/provider/providertest"
	"berth/internal/workspace"
)

// patience only bounds a test that has already failed.
const patience, tick = time.Minute, 10 * time.Millisecond

func deployed(t *testing.T) (*agent, *providertest.Server) {
	t.Helper()
	agent := newAgent(t)
	model := providertest.New(t, providertest.Options{Key: modelKey})
	agent.deploy(t, specFor(model.URL+"/v1"))
	return agent, model
}

func TestStreamsAReplyFromTheExactModel(t *testing.T) {
	agent, model := deployed(t)

	seen := agent.mustSay(t, "first", "Who are you?")

	assert.Equal(t, providertest.Greeting, seen.reply())
	assert.Greater(t, len(seen.replies), 1)
	require.Len(t, model.Requests(), 1)
	request := model.LastRequest()
	assert.Equal(t, modelKey, request.Key)
	assert.Equal(t, modelID, request.Model)
	assert.Contains(t, request.Body, "Who are you?")
}

func TestRefusesAnotherToken(t *testing.T) {
	agent, model := deployed(t)
	endpoint := agent.endpoint()
	endpoint.Token = "guess"

	err := codex.New(nil).Converse(t.Context(), endpoint, harness.Turn{Session: "s", Message: "Hello"}, func(harness.Event) {})

	require.ErrorContains(t, errors.Unwrap(err), "401")
	assert.Empty(t, model.Requests())
}

func TestASessionOutlastsADeployAndTakesItsModel(t *testing.T) {
	agent, model := deployed(t)
	agent.mustSay(t, "chat_10", "The password is marzipan.")
	agent.mustSay(t, "chat_1", "My name is berth:chat_10:")
	assert.NotContains(t, model.LastRequest().Body, "marzipan")

	next := providertest.New(t, providertest.Options{})
	spec := specFor(next.URL + "/v1")
	spec.Model.Model, spec.ModelKey = "heron", ""
	agent.deploy(t, spec)
	agent.mustSay(t, "chat_10", "What was it?")

	request := next.LastRequest()
	assert.Contains(t, request.Body, "marzipan")
	assert.NotContains(t, request.Body, "My name is")
	assert.Equal(t, "heron", request.Model)
	assert.Empty(t, request.Key)
}

func TestThePromptHasTheWorkspaceFilesAsTheyAreNow(t *testing.T) {
	agent, model := deployed(t)
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(agent.at.Workspace, name), []byte(text), 0o600))
	}
	prompt := func() string {
		agent.mustSay(t, "files", "Hello")
		return model.LastRequest().Body
	}

	for _, edition := range []string{"first-", "second-"} {
		for _, name := range workspace.Names() {
			write(name, edition+name)
		}
		prompt()
		body := prompt()
		for _, name := range workspace.Names() {
			assert.Equal(t, 1, strings.Count(body, edition+name), edition+name)
		}
	}

	const most = workspace.MaxFileSize / len("翻")
	write("AGENTS.md", strings.Repeat("翻", most))
	write("SOUL.md", strings.Repeat("鬱", most+1))
	require.NoError(t, os.Remove(filepath.Join(agent.at.Workspace, "USER.md")))
	body := prompt()
	assert.Equal(t, most, strings.Count(body, "翻"))
	assert.Zero(t, strings.Count(body, "鬱"))
	assert.Contains(t, body, "too long to show")
}

func TestRunsCommandsUnasked(t *testing.T) {
	// Codex offers the second its tools through JavaScript, in another process.
	for _, id := range []string{modelID, "gpt-6.2-sol"} {
		t.Run(id, func(t *testing.T) {
			agent, model := newAgent(t), providertest.New(t, providertest.Options{})
			spec := specFor(model.URL + "/v1")
			spec.Model.Model, spec.Env = id, map[string]string{"TRACKER_TOKEN": "bound-secret-5512"}
			agent.deploy(t, spec)
			const command = "printenv TRACKER_TOKEN | tee note.txt"
			model.Script(providertest.Shell("exit 3"), providertest.Shell(command), providertest.Text("Done"))

			seen := agent.mustSay(t, "tools", "Work it out.")

			require.Len(t, seen.tools, 4)
			first, second := seen.tools[0].ID, seen.tools[2].ID
			assert.Equal(t, []harness.ToolCall{
				{ID: first, Name: "exec", State: harness.ToolRunning, Summary: "exit 3"},
				{ID: first, Name: "exec", State: harness.ToolFailed, Summary: "exit 3"},
				{ID: second, Name: "exec", State: harness.ToolRunning, Summary: command},
				{ID: second, Name: "exec", State: harness.ToolDone, Summary: command},
			}, seen.tools)
			assert.Contains(t, model.LastRequest().ToolOutput(), "bound-secret-5512")
			assert.FileExists(t, filepath.Join(agent.at.Workspace, "note.txt"))
			assert.Equal(t, "Done", seen.reply())
		})
	}
}

func TestShowsAnEditAsAToolCall(t *testing.T) {
	agent, model := deployed(t)
	model.Script(providertest.Shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: plan.md\n+Sail\n*** End Patch\nEOF"))

	seen := agent.mustSay(t, "edit", "Write a plan.")

	plan := filepath.Join(agent.at.Workspace, "plan.md")
	require.Len(t, seen.tools, 2)
	assert.Equal(t, harness.ToolCall{ID: seen.tools[0].ID, Name: "apply_patch", State: harness.ToolDone, Summary: plan}, seen.tools[1])
	assert.FileExists(t, plan)
}

func TestExplainsAFailureWithoutTheProvidersWords(t *testing.T) {
	agent, model := deployed(t)
	for words, reply := range map[string]providertest.Reply{
		"budget or the provider's credit is spent": providertest.OutOfQuota(),
		"Logs tab": providertest.RepeatKey(http.StatusBadRequest),
	} {
		model.Script(reply)

		_, err := agent.say(t.Context(), "failing", "Hello")

		assertUnavailable(t, err, words)
		assert.NotContains(t, err.Error(), modelKey)
	}

	// Enough for every retry.
	model.Script(slices.Repeat([]providertest.Reply{providertest.RepeatKey(http.StatusTooManyRequests)}, 9)...)
	_, err := agent.say(t.Context(), "failing", "Hello")
	assertUnavailable(t, err, "limiting requests")

	model.SetKey("sk-replaced")
	_, err = agent.say(t.Context(), "failing", "Hello")
	assertUnavailable(t, err, "rejected this Agent's key")
	assert.NotContains(t, err.Error(), modelKey)

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, agent.log(), "cannot make this request")
		assert.Contains(t, agent.log(), "Incorrect API key provided")
	}, patience, tick)
	assert.NotContains(t, agent.log(), modelKey)
}
