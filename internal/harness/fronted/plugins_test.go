package fronted_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/harness"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/plugin"
	"berth/internal/provider"
)

const (
	notesID    = "mcp_3f2b8c1e-5d47-4a90-b6e3-7c0d9a1f2e58"
	notesToken = "token-of-the-notes"
)

// withNotesAndSlack is a version with Slack, and an MCP server whose "erase" is off.
func withNotesAndSlack(target provider.Target, url string) harness.Spec {
	spec := specFor(target)
	spec.Values = json.RawMessage(`{"channels":` + openclawtest.SlackChannels + `}`)
	spec.Plugins = plugin.Selections{notesID: {Enabled: true, Tools: map[string]plugin.Policy{"erase": {Enabled: new(false)}}}}
	spec.Servers = map[string]plugin.Endpoint{notesID: {Name: "notes", URL: url, Token: notesToken}}
	return spec
}

func TestCodexGetsThePluginsAndTheGatewayGetsSlack(t *testing.T) {
	gateway := launch(t, withNotesAndSlack(custom, "http://127.0.0.1:1/mcp"))

	assert.Contains(t, fmt.Sprint(gateway.Companion.Env), notesToken)
	assert.NotContains(t, fmt.Sprint(gateway.Env), notesToken)
	assert.Empty(t, setting(t, gateway, "mcp"))
	assert.JSONEq(t, `["codex","slack"]`, setting(t, gateway, "plugins.allow"))
	assert.Subset(t, gateway.Command, []string{"/a/state/npm/projects/codex", "/a/state/npm/projects/slack"})
}
