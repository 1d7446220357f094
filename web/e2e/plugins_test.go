package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/internal/provider/providertest"
)

// clickRow presses a plugin or a tool in the dialog.
func (p *page) clickRow(name string) {
	p.t.Helper()
	p.clickAt(`all(".plugin-row").find((e) => words(e.firstElementChild) === %s)`, name)
}

// showPlugin waits for the details, too.
func (p *page) showPlugin(name string) {
	p.t.Helper()
	p.clickRow(name)
	p.seeIn("#plugin-title", name)
}

func (p *page) openPlugins() {
	p.t.Helper()
	p.click("Configure plugins")
	p.await(`document.querySelector(":modal") && document.activeElement === field("Search plugins")`)
}

func (p *page) closePlugins() {
	p.t.Helper()
	p.click("Done")
	p.awaitFocus("configure-plugins")
}

// deployWithOneOfTwoTools goes from a new Installation to a call of the tool that
// was left on. Each runtime puts its own prefix before the name of a tool.
func deployWithOneOfTwoTools(t *testing.T, harness, prefix string, call func(tool, arguments string) providertest.Reply) {
	t.Helper()
	const name, on, off, message, arguments = "@acme/notes.v2", "find_notes", "erase_notes", "When is the tide?", `{"text":"tides"}`
	notes := mcptest.New(t, mcptest.Options{Tools: []plugin.Tool{{ID: on}, {ID: off}}})
	openAI := providertest.New(t, providertest.Options{Key: apptest.Key})
	berth := startServer(t, "--openai-url", openAI.URL)
	p := newPage(t)
	p.createAdministrator(berth.welcomeLink)
	p.click("MCP servers")
	p.click("Register MCP server")
	p.fill("Server name", name)
	p.fill("URL", notes.URL)
	p.pressEnter()
	p.see(off)

	p.click("Agents")
	p.see("No Agents yet")
	p.startAgent()
	p.click(harness)
	p.seeIn("#summary", harness)
	p.complete("Wren")
	p.openPlugins()
	p.showPlugin(name)
	p.click("Add plugin")
	p.see("Remove plugin")
	p.clickRow(off)
	p.choose("Use", "Off")
	p.seeIn("#tool-"+off, "Off")
	p.closePlugins()
	p.seeIn("#plugins-summary", "1 enabled")
	p.click("Create Agent")
	p.click("Open chat")
	openAI.Script(call(prefix+on, arguments))
	p.chat(message, providertest.Greeting)

	requests := openAI.Requests()
	i := slices.IndexFunc(requests, func(r providertest.Request) bool { return strings.Contains(r.Body, message) })
	require.NotEqual(t, -1, i, "the message never reached the model")
	// Tools are offered in the first request, or else listed when the model asks.
	output := openAI.LastRequest().ToolOutput()
	offered := regexp.MustCompile(prefix+`\w+`).FindAllString(requests[i].Body+output, -1)
	require.Equal(t, []string{prefix + on}, slices.Compact(offered), output)
	require.Equal(t, []mcptest.Call{{Tool: on, Arguments: arguments}}, notes.Calls())
	require.Contains(t, output, on+" is done")
}

func TestCodexHasOnlyTheToolThatTheFormLeftOn(t *testing.T) {
	t.Parallel()
	deployWithOneOfTwoTools(t, "Codex", "mcp__acme_notes_v2__", func(tool, arguments string) providertest.Reply {
		return providertest.Program(`text(ALL_TOOLS.map((each) => each.name)); text(await tools.` + tool + `(` + arguments + `))`)
	})
}
