package openclaw_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/plugin"
)

const (
	notesID    = "mcp_3f2b8c1e-5d47-4a90-b6e3-7c0d9a1f2e58"
	notesToken = "token-of-the-notes"
)

var notes = plugin.Endpoint{Name: "@acme/notes.v2", URL: "http://127.0.0.1:1/mcp", Token: notesToken}

func TestLaunchAddsAServerWithItsTokenInTheEnvironment(t *testing.T) {
	spec := specFor(`{"mcp":{"servers":{"own":{"url":"http://127.0.0.1:2/mcp"}}}}`, compatible)
	spec.Servers = map[string]plugin.Endpoint{notesID: notes}

	process := launch(t, spec)

	assert.JSONEq(t, `{"own":{"url":"http://127.0.0.1:2/mcp"},"acme-notes-v2":{
		"url":"http://127.0.0.1:1/mcp","transport":"streamable-http","headers":{"Authorization":"Bearer ${BERTH_MCP_TOKEN_1}"}}}`,
		setting(t, process, "mcp.servers"))
	assert.Equal(t, notesToken, process.Env["BERTH_MCP_TOKEN_1"])
	assert.Contains(t, process.Secrets, notesToken)
	assert.Equal(t, `["acme-notes-v2__*"]`, setting(t, process, "tools.alsoAllow"))
	assertAdmitted(t, process)
}

func TestLaunchKeepsVariablesOutOfAServersURL(t *testing.T) {
	spec := specFor(`{}`, compatible)
	spec.Servers = map[string]plugin.Endpoint{notesID: {Name: "notes", URL: "http://127.0.0.1:1/?a=${AGENT_MODEL_KEY}&b=${c}"}}

	assert.JSONEq(t, `{"url":"http://127.0.0.1:1/?a=$${AGENT_MODEL_KEY}&b=${c}","transport":"streamable-http"}`,
		setting(t, launch(t, spec), "mcp.servers.notes"))
}

func TestEveryServerGetsASafeKeyOfItsOwn(t *testing.T) {
	spec := specFor(`{"mcp":{"servers":{"notes":{"url":"http://127.0.0.1:2/mcp"}}}}`, compatible)
	spec.Servers = map[string]plugin.Endpoint{}
	for i, name := range []string{"Notes", "notes!", "メモ", "1Password", "__proto__", "constructor", strings.Repeat("long ", 20)} {
		spec.Servers[strconv.Itoa(i)] = plugin.Endpoint{Name: name, URL: notes.URL}
	}

	var servers map[string]any
	require.NoError(t, json.Unmarshal([]byte(setting(t, launch(t, spec), "mcp.servers")), &servers))

	assert.ElementsMatch(t, []string{"notes", "notes-2", "notes-3", "mcp", "mcp-1password", "proto", "mcp-constructor", "long-long-long-long-long"},
		slices.Collect(maps.Keys(servers)))
}

func TestLaunchFiltersAServersTools(t *testing.T) {
	const tools = `"tools":{"on":{"enabled":true},"off":{"enabled":false},"unset":{}}`
	for selection, want := range map[string]string{
		`{}`:                                 "",
		`{` + tools + `}`:                    `{"exclude":["off"]}`,
		`{"toolDefaults":{"enabled":false}}`: `{"exclude":["*"]}`,
		`{"toolDefaults":{"enabled":false},` + tools + `}`: `{"include":["on"]}`,
	} {
		spec := selecting(t, `{}`, `{"`+notesID+`":`+selection+`}`)
		spec.Servers = map[string]plugin.Endpoint{notesID: notes}

		assert.Equal(t, want, setting(t, launch(t, spec), "mcp.servers.acme-notes-v2.toolFilter"), selection)
	}
}
