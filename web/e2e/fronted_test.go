//go:build full

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/provider/providertest"
)

func TestACodexAgentWithBrowserChatAnswersThroughAnOpenClawGateway(t *testing.T) {
	openAI := providertest.New(t, providertest.Options{Key: apptest.Key})
	berth := startServer(t, "--openai-url", openAI.URL, "--listen", freeAddress(t), "--browser-chat")
	p := newPage(t)
	p.createAdministrator(berth.welcomeLink)
	p.startAgent()
	p.fillForCodex("Wren", apptest.Key)
	p.click("Enable browser chat")
	p.seeIn("#summary", "With an OpenClaw gateway in front")

	p.click("Create Agent")

	p.click("Open chat")
	p.chat("Who is there?", providertest.Greeting)
	last := openAI.LastRequest()
	require.Equal(t, []string{"/v1/responses", apptest.Key}, []string{last.Path, last.Key})
	require.Contains(t, last.Body, "OpenClaw")
	// OpenClaw's page asks for a service worker, which Berth refuses, and for a file that OpenClaw lacks.
	p.expectLogged("when fetching the script")
	p.expectStatus(http.StatusNotFound)
	p.open(read[string](p, `control("Open browser chat").href`))
	p.await(`field("Chat composer")`)
}
