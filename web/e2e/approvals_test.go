package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/mcpserver"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/internal/provider/providertest"
	"berth/web/webtest"
)

// codexWithNotes deploys a real Codex whose changes to the notes need approval,
// and returns the path of its Chat tab.
func codexWithNotes(t *testing.T, site *webtest.Site, approvers ...string) (string, *mcptest.Server) {
	t.Helper()
	notes := mcptest.New(t, mcptest.Options{Tools: []plugin.Tool{{ID: "add_note"}}})
	server, err := site.Servers.Create(t.Context(), site.Admin, site.Namespace, mcpserver.Input{Name: "@acme/notes.v2", URL: notes.URL})
	require.NoError(t, err)
	id := site.RunningCodexWith(plugin.Selections{server.ID: {
		Enabled: true, ToolDefaults: plugin.Policy{Approval: plugin.WriteActions}, Approvers: approvers,
	}})
	return "/agents/" + id + "/chat", notes
}

// askForNote sends a message that the model answers with a call.
func (p *page) askForNote(site *webtest.Site, text string) {
	p.t.Helper()
	site.Provider.Script(providertest.NamespacedToolCall("mcp__acme_notes_v2", "add_note", `{"text":"`+text+`"}`))
	p.await(`!control("Send").disabled`)
	p.fill("Message", "Take a note")
	p.pressEnter()
	p.see("Waiting for approval: add_note of @acme/notes.v2")
}

func TestACallOfCodexWaitsInChatUntilItIsApprovedOrRefused(t *testing.T) {
	t.Parallel()
	site := siteWithCodex(t)
	path, notes := codexWithNotes(t, site)
	p := signedIn(t, site, site.URL, path)

	p.askForNote(site, "<b>Order</b> more rope before the regatta, and pay for it with "+apptest.Key)
	p.do(chromedp.Reload())
	p.see("<b>Order</b> more rope")
	require.NotContains(t, p.text(), apptest.Key)
	p.inspect("chat-approval")
	p.click("Refuse")
	p.seeIn(".turn[data-state=answered]", "refused add_note")
	require.Empty(t, notes.Calls())

	p.askForNote(site, "Tide at six")
	p.click("Approve")
	p.seeIn(".turn:last-of-type[data-state=answered]", "approved add_note")
	require.Equal(t, []mcptest.Call{{Tool: "add_note", Arguments: `{"text":"Tide at six"}`}}, notes.Calls())

	p.askForNote(site, "Never mind")
	p.click("Stop answer")
	p.see("Nobody approved add_note")
	require.Len(t, notes.Calls(), 1)
}

func TestANamedApproverApprovesAnothersCallWithoutJavaScript(t *testing.T) {
	t.Parallel()
	site := siteWithCodex(t)
	grace := site.Enroll(site.Actor(colleague, access.NamespaceAdmin, access.Namespace(site.Namespace)))
	path, notes := codexWithNotes(t, site, colleague)
	asker, approver := signedIn(t, site, site.URL, path), newPage(t)
	approver.setCookie(site.URL, site.SessionCookie(grace))
	approver.open(site.URL + "/console" + path)

	asker.askForNote(site, "Tide at six")

	asker.see("Only " + colleague + " can approve it")
	require.False(t, read[bool](asker, `Boolean(control("Approve"))`))
	approver.seeIn("#approvals", "Tide at six")
	require.NotContains(t, approver.text(), "Take a note")
	approver.inspect("chat-approval-of-another")
	approver.disableJavaScript()
	approver.do(chromedp.Reload())
	approver.click("Approve")
	asker.seeIn(".turn[data-state=answered]", colleague+" approved add_note")
	require.Len(t, notes.Calls(), 1)
}
