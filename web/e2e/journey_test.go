package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/provider/providertest"
)

// deployAndOpenChat fails at once, with the page's own words, if the deploy does.
func (p *page) deployAndOpenChat() {
	p.t.Helper()
	p.seeIn("#agent-status", "Not deployed")
	require.Contains(p.t, p.url(), "?revision=draft")
	p.click("Deploy")
	p.await(`/Running|Failed/.test(document.querySelector("#agent-status").innerText)`)
	require.NotContains(p.t, p.text(), "Deploy failed")
	p.click("Open chat")
}

func TestAKeyModelAndIdentityReachTheProviderThroughNginxAndRealOpenClaw(t *testing.T) {
	const identity = "You are Quill, keeper of the lighthouse ledger."
	endpoint := providertest.New(t, providertest.Options{Key: apptest.Key, Models: []string{"acme/wren-1", apptest.Model}})
	berth, front := startServerBehindNginx(t)
	p := newPage(t)
	p.acceptAnyCertificate()
	p.createAdministrator(berth.welcomeLink)

	p.startAgent()
	p.fill("Agent name", "Quill")
	p.choose("Provider", "OpenAI-compatible")
	p.fill("Base URL", endpoint.URL+"/v1/chat/completions")
	p.fill("API key", " "+apptest.Key+" ")
	p.click("List this endpoint's models")
	p.choose("Model", apptest.Model)
	p.seeIn("#summary", "Nothing is missing")
	p.click("Test connection")
	p.see("The key was accepted")
	p.click("Advanced settings")
	p.click("IDENTITY.md")
	p.fill("IDENTITY.md", identity)
	p.untickDeploy()
	p.click("Create Agent")

	p.deployAndOpenChat()
	p.chat("Who keeps the ledger?", providertest.Greeting)

	requests := endpoint.Requests()
	i := slices.IndexFunc(requests, func(r providertest.Request) bool { return strings.Contains(r.Body, "Who keeps the ledger?") })
	require.NotEqual(t, -1, i, "the message never reached the endpoint")
	require.Equal(t, "/v1/chat/completions", requests[i].Path)
	require.Equal(t, apptest.Key, requests[i].Key)
	require.Equal(t, apptest.Model, requests[i].Model)
	require.Contains(t, requests[i].Body, identity)

	// The Agent runs a command that prints what it has for a key.
	endpoint.Script(providertest.Shell(`env | grep -oE 'sk-test-.*|^AGENT_MODEL_KEY'`), providertest.Text("Only a placeholder"))
	p.chat("What is your key?", "Only a placeholder")
	require.Contains(t, endpoint.LastRequest().ToolOutput(), "AGENT_MODEL_KEY")
	require.NotContains(t, endpoint.LastRequest().Body, apptest.Key)
	p.seeIn(".turn:last-of-type .tool", "exec")
	p.open(p.url())
	p.see("Who keeps the ledger?")
	require.NotContains(t, p.text(), apptest.Key)

	p.click("Logs")
	p.await(`document.querySelector("#log").innerText.includes("gateway")`)
	p.click("Stop")
	p.seeIn("#agent-status", "Stopped")
	p.click("Delete")
	p.click("Delete Agent")
	p.seeIn("#agent-status", "Deleted")
	require.NotContains(t, berth.log.String(), apptest.Key)
	front.assertCarriedEverything(p)
}

func TestANewcomerGetsAReplyFromRealOpenClawWithNoAccount(t *testing.T) {
	berth := startServer(t)
	p := newPage(t)
	p.createAdministrator(berth.welcomeLink)

	p.startAgent()
	p.fill("Agent name", "First")
	p.choose("Provider", "Offline echo")
	p.see("Offline echo is not a model")
	p.click("Create Agent")

	p.click("Open chat")
	p.chat("Is anybody there?", "You said: Is anybody there?")
}

func TestAnAgentIsCreatedWithoutJavaScriptBeneathAPathPrefix(t *testing.T) {
	t.Parallel()
	address := freeAddress(t)
	base := "http://" + address + "/tools/agents"
	berth := startServer(t, "--listen", address, "--public-url", base+"/")
	require.True(t, strings.HasPrefix(berth.welcomeLink, base+"/console/"), berth.welcomeLink)
	p := newPage(t)
	p.disableJavaScript()
	p.expectStatus(http.StatusUnprocessableEntity)
	p.createAdministrator(berth.welcomeLink)

	p.startAgent()
	p.fill("Agent name", "Plain")
	p.choose("Provider", "Anthropic")
	p.click("Show this provider's fields")
	p.seeIn("#summary", "Anthropic")
	p.click("Advanced settings")
	p.click("SOUL.md")
	p.fill("SOUL.md", "\nFirst line kept\nSecond line")
	p.click("Create Agent")
	p.see("The Agent was not created")
	p.awaitFocus("problems")
	require.Equal(t, "Plain", p.value("Agent name"))
	require.Equal(t, "\nFirst line kept\nSecond line", read[string](p, `document.getElementById("file-soul").value`))

	p.click("Enter model ID manually")
	p.awaitFocus("manual-model")
	p.click("Deploy now")
	p.fill("Model", "claude-next")
	p.fill("API key", apptest.Key)
	p.pressEnter()

	p.seeIn("#agent-status", "Not deployed")
	p.see("claude-next")
	require.True(t, strings.HasPrefix(p.url(), base+"/console/agents/agt_"), p.url())
	require.Empty(t, read[[]string](p, `[...document.querySelectorAll("[href], [src], [action]")]
		.map((e) => e.getAttribute("href") ?? e.getAttribute("src") ?? e.getAttribute("action"))
		.filter((link) => !link.startsWith("/tools/agents/console/") && !link.startsWith("#"))`))
	require.Equal(t, "grid", read[string](p, `getComputedStyle(document.querySelector(".shell")).display`), "the stylesheets did not load")
}
