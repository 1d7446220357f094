//go:build full

package openclaw_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/internal/provider/providertest"
)

func offeredTools(t *testing.T, model *providertest.Server) []string {
	t.Helper()
	var request struct {
		Tools []struct{ Function struct{ Name string } }
	}
	require.NoError(t, json.Unmarshal([]byte(lastRequest(t, model).Body), &request))
	var names []string
	for _, tool := range request.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

// The cases share one gateway and one turn, since a start is slow.
func TestARealGatewayWithPluginsAndSlack(t *testing.T) {
	model := providertest.New(t, providertest.Options{Key: modelKey})
	server := mcptest.New(t, mcptest.Options{Token: notesToken, Tools: []plugin.Tool{{ID: "find"}, {ID: "erase"}}})
	spec := selecting(t, `{"channels":`+openclawtest.SlackChannels+`,
		"plugins":{"allow":["memory-wiki","file-transfer"],"entries":{"memory-wiki":{"enabled":true}}}}`, `{
		"memory-wiki":{"enabled":false},
		"browser":{"enabled":true},
		"memory-core":{"enabled":true,"tools":{"memory_get":{"enabled":false}}},
		"workboard":{"enabled":true,"toolDefaults":{"enabled":false},"tools":{"workboard_list":{"enabled":true}}},
		"`+notesID+`":{"enabled":true,"tools":{"erase":{"enabled":false}}}}`)
	spec.Model.BaseURL = model.URL + "/v1"
	spec.Servers = map[string]plugin.Endpoint{notesID: {Name: notes.Name, URL: server.URL, Token: notesToken}}
	slack := openclawtest.NewSlackOutage(t, &spec)
	agent := newAgent(t)
	agent.deploy(t, spec)

	model.Script(providertest.ToolCall("acme-notes-v2__find", `{"text":"tides"}`), providertest.Text("Found"))
	_, err := agent.say(t.Context(), "plugins", "Look it up.")
	require.NoError(t, err)
	offered := offeredTools(t, model)

	t.Run("offers and calls the one tool of a server that is on", func(t *testing.T) {
		assert.Contains(t, offered, "acme-notes-v2__find")
		assert.NotContains(t, offered, "acme-notes-v2__erase")
		assert.Equal(t, []mcptest.Call{{Tool: "find", Arguments: `{"text":"tides"}`}}, server.Calls())
		assert.Contains(t, lastRequest(t, model).Body, "find is done")
	})

	t.Run("offers the tools of enabled plugins that are on", func(t *testing.T) {
		assert.Subset(t, offered, []string{"browser", "memory_search", "workboard_list"})
		assert.NotContains(t, offered, "memory_get")
		assert.NotContains(t, offered, "workboard_create")
	})

	t.Run("loads the Configuration's plugins, but for a disabled one", func(t *testing.T) {
		assert.Subset(t, offered, []string{"exec", "file_fetch"})
		assert.NotContains(t, offered, "wiki_search")
	})

	t.Run("calls Slack, and still answers when that fails", func(t *testing.T) {
		slack.AssertCalledWithBothTokens(t)

		seen, err := agent.say(t.Context(), "plugins", "Still there?")

		require.NoError(t, err)
		assert.Equal(t, providertest.Greeting, seen.reply())
		assert.Equal(t, compute.Ready, agent.driver.Observe(agentID).Phase)
	})
}

func TestOpenClawsOwnValidatorAcceptsASlackAgent(t *testing.T) {
	spec, home := specFor(`{"channels":`+openclawtest.SlackChannels+`}`, compatible), t.TempDir()
	openclawtest.NewSlackOutage(t, &spec)
	process, err := openclawtest.Installed(t).Launch(spec, compute.Placement{State: home, Settings: home, Workspace: home, Port: placement.Port})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(home, "openclaw.json"), process.Files["openclaw.json"], 0o600))
	// In place of "gateway run", so that the plugin is copied first.
	arguments := slices.Concat(process.Command[1:len(process.Command)-2], []string{"config", "validate", "--json"})
	cmd := exec.CommandContext(t.Context(), process.Command[0], arguments...)
	cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home}
	for name, value := range process.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}

	verdict, err := cmd.Output()

	require.NoError(t, err, string(verdict))
	assert.Regexp(t, `"valid":\s*true`, string(verdict))
	assert.Regexp(t, `"warnings":\s*\[\]`, string(verdict))
}
