package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
)

func TestAnMCPServerIsRegisteredEditedAndDeletedWithoutJavaScript(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes := mcptest.New(t, mcptest.Options{Token: "notes-token", Tools: []plugin.Tool{{ID: "find", Description: "<b>Finds</b>"}}})
	s.Secret("Notes token", "notes-token")
	tab := s.Browser(s.Admin).Open("/mcp-servers")

	tab.Fill("Server name", " @acme/notes.v2 ").Fill("URL", notes.URL).Fill("Token Secret (optional)", "token").Press("Register MCP server")
	assert.Contains(t, tab.Error("Token Secret (optional)"), "No Secret here has that name")
	tab.Fill("Token Secret (optional)", "").Press("Register MCP server")
	require.Equal(t, "@acme/notes.v2", tab.Text("h1"))
	assert.Contains(t, tab.Follow("List tools").Text("#tools"), "needs a token")

	tab.Fill("Token Secret (optional)", "notes TOKEN").Press("Save MCP server")
	assert.Equal(t, "Notes token", tab.Value("Token Secret (optional)"))
	assert.Contains(t, tab.Follow("List tools").Text("#tools"), "<b>Finds</b>")
	assert.Contains(t, tab.Press("Delete MCP server").Text("main"), "No MCP servers yet")
}

func TestAnMCPServersPageOffersOnlyWhatItsViewerMayDo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes := s.MCPServer("Notes", mcptest.New(t, mcptest.Options{}).URL, "notes-token")
	s.AgentUsing("Triage", notes.ID)
	s.Secret("Payroll", "payroll-token")
	editor := s.person(access.Member)
	require.NoError(t, s.Access.Bind(t.Context(), editor.ID, access.Owner, access.Server(s.Namespace, notes.ID)))

	tab := s.Browser(editor).Open("/mcp-servers/" + notes.ID)

	assert.Equal(t, "Triage", tab.Text("#uses li"))
	assert.False(t, tab.Has("#delete, #tools-pending"))
	assert.Equal(t, "Renamed", tab.Fill("Server name", "Renamed").Press("Save MCP server").Text("h1"))
	assert.Contains(t, tab.Fill("Token Secret (optional)", "Payroll").Press("Save MCP server").Error("Token Secret (optional)"), "operate")
	assert.False(t, tab.Open("/mcp-servers").Has("#register"))
	assert.False(t, s.Browser(s.person(access.Viewer)).Open("/mcp-servers/"+notes.ID).Has("#edit"))
}
