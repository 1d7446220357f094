package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/web/webtest"
)

func TestScreensOfMCPServersAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	notes := mcptest.New(t, mcptest.Options{Token: "notes-token", Tools: []plugin.Tool{
		{ID: "add_note", Description: "Adds a note to a notebook, and <b>tells</b> whoever follows it."},
		{ID: "find_notes", Description: strings.Repeat("Searches every notebook by words, author or date. ", 5), ReadOnly: true},
		{ID: "move_every_note_from_one_shared_notebook_to_another_and_keep_its_history"},
	}})
	site.Secret("Notes token", "notes-token")
	p := signedIn(t, site, site.URL, "/mcp-servers")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("servers-empty")

	p.click("Register MCP server")
	p.fill("Description (optional)", "The team's shared notebooks.")
	p.fill("Server name", "@acme/notes.v2")
	p.pressEnter()
	p.see("Enter the server's HTTP address")
	p.inspect("servers-refused")
	p.fill("URL", notes.URL)
	p.pressEnter()
	p.see("The server needs a token")
	p.inspect("server-failing")

	p.click("Edit")
	p.fill("Token Secret (optional)", "Notes")
	p.pressEnter()
	p.see("No Secret here has that name")
	p.see("The server needs a token")
	assert.Equal(t, "Notes", p.value("Token Secret (optional)"))
	p.fill("Token Secret (optional)", "Notes token")
	p.pressEnter()
	p.see("<b>tells</b>")
	p.inspect("server")

	used := site.MCPServer("Issue tracker", notes.URL+"?toolsets=issues,pull_requests,discussions&read_only=true", "")
	site.AgentUsing("Triage", used.ID)
	p.click("MCP servers")
	p.see("Issue tracker")
	p.inspect("servers-full")
	notes.Hang()
	p.click("Issue tracker")
	p.see("can take a few seconds")
	p.seeIn("#uses", "Triage")
}

func TestAnMCPServersToolsAreListedWithoutJavaScript(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	notes := site.MCPServer("Notes", mcptest.New(t, mcptest.Options{Tools: []plugin.Tool{{ID: "find_notes"}}}).URL, "")
	p := signedIn(t, site, site.URL, "/mcp-servers")
	p.disableJavaScript()
	p.open(site.URL + "/console/mcp-servers/" + notes.ID)

	p.click("List tools")

	p.see("find_notes")
}
