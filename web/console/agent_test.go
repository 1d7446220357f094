package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/web/webtest"
)

// say sends a chat message, and shows the page once it is answered.
func (s site) say(tab *webtest.Tab, agentID, message string) {
	s.t.Helper()
	tab.Fill("#message", message).Press("Send")
	s.Await(agentID, "the answer", func() bool { return !tab.Reload().Has("#transcript [aria-busy=true]") })
}

func TestAnAgentIsDeployedTalkedToStoppedAndDeletedWithoutJavaScript(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Agent("Triage").ID
	tab := s.Browser(s.Admin).Open("/agents").Follow("Triage")
	assert.Equal(t, "Not deployed", tab.Text("#agent-status"))
	tab.Press("Deploy")
	s.AwaitStatus(id, agent.Running)

	tab.Reload().Follow("Open chat").Fill("#message", " ").Press("Send")
	assert.Contains(t, tab.Text("#problems"), "not sent")
	s.say(tab, id, harnesstest.PrintKey)
	assert.Contains(t, tab.Text("#transcript"), harnesstest.ReplyTo(harnesstest.PrintKey))
	assert.Contains(t, tab.Follow("New conversation").Text("#transcript"), "No messages yet")

	tab.Press("Stop")
	s.Await(id, "the stop", func() bool { return tab.Reload().Text("#agent-status") == "Stopped" })
	assert.Contains(t, tab.Follow("Logs").Text("#log"), "model key:")
	assert.NotContains(t, tab.HTML, apptest.Key)

	tab.Follow("Delete").Press("Delete Agent")
	s.AwaitDeletion(id)
	assert.Equal(t, "Deleted", tab.Reload().Text("#agent-status"))
}

func TestMarkdownFromAnAgentStaysInert(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.RunningAgent("Triage").ID
	tab := s.Browser(s.Admin).Open("/agents/" + id + "/chat")
	s.say(tab, id, "**bold** <img src=x onerror=run()> [link](javascript:run()) ![chart](/chart.png)\n\n<script>run()</script>\n\n<div hx-post=/x>press</div>")

	assert.Equal(t, "bold", tab.Text("#transcript strong"))
	assert.Contains(t, tab.Text("#transcript pre"), "<script>run()</script>")
	assert.Zero(t, tab.Find("#transcript").Find("script, img, [onerror], [hx-post], [href^=javascript]").Length())
}
