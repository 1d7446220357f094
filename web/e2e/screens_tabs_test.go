package e2e

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/harness/harnesstest"
	"berth/internal/provider"
	"berth/web/webtest"
)

func TestScreensOfAnAgentsSettingsAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Prefix: "/tools/agents"})
	a := site.RunningAgent("Release notes")
	_, err := site.Agents.UpdateConfiguration(t.Context(), site.Admin, site.Namespace, a.ConfigurationID, configuration.Patch{
		ExpectedGeneration: 1,
		Values:             fmt.Appendf(nil, `{"agents":{"defaults":{"model":"openai/%s"}},"env":{"vars":{"TOKEN":"${TRACKER}"}}}`, provider.OpenAI.Models()[1].ID),
		SecretBindings:     configuration.BindSecrets(site.Namespace, map[string]string{"TRACKER": site.Secret("Tracker token", "tracker-token-value").ID}),
	})
	require.NoError(t, err)
	_, err = site.Agents.Update(t.Context(), site.Admin, site.Namespace, a.ID, agent.Patch{
		HarnessAuth: new(agent.Through(site.Source("OpenAI production", provider.Target{Kind: provider.OpenAI}).ID)),
	})
	require.NoError(t, err)
	p := signedIn(t, site, site.URL, "/agents/"+a.ID+"/configuration")
	p.inspect("agent-configuration")
	p.click("Rename")
	p.fill("Agent name", "Changelog")
	p.pressEnter()
	p.seeIn("h1", "Changelog")

	p.click("Authentication")
	p.see("until the next deploy")
	p.inspect("agent-authentication")

	p.click("Versions")
	p.see("Deployed by")
	site.Deploy(a.ID)
	site.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "Invalid config: gateway.bogus is not a setting"})
	site.Deploy(a.ID)
	p.seeIn("#versions", "went back to its last good version")
	p.inspect("agent-versions")
	p.click("Overview")
	p.see("Recent events")
	p.inspect("agent-went-back")

	p.click("Versions")
	p.click("Roll back")
	p.inspect("agent-roll-back")
	p.click("Roll back to Version 1")
	p.seeIn("#deployment", "Version 4, rolling back to 1")
	p.see("Open chat")
}

func TestScreensOfTheWorkspaceAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	a := site.RunningAgent("Release notes")
	stored := site.AgentPath(a.ID, "workspace", "AGENTS.md")
	p := signedIn(t, site, site.URL, "/agents/"+a.ID+"/workspace")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("agent-workspace")

	const mine = "\n# Rules\nBe brief.\n"
	p.fill("AGENTS.md", mine)
	require.NoError(t, os.WriteFile(stored, []byte("\n# Rules\nCite the pull request.\n"), 0o600))
	p.click("Save file")
	p.see("Both versions")
	require.Equal(t, mine, p.value("AGENTS.md"))
	p.inspect("agent-workspace-stale")
	p.click("Save mine instead")
	p.see("Saved AGENTS.md")
	saved, err := os.ReadFile(stored)
	require.NoError(t, err)
	require.Equal(t, mine, string(saved))
}

func TestScreensOfKeysInUseAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	site.RunningAgent("Release notes")
	p := signedIn(t, site, site.URL, "/secrets")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.click("Issue account")
	p.fill("Token", apptest.Key)
	p.click("Issue account")
	p.see("The account was not issued")
	require.Equal(t, apptest.Key, p.value("Token"))
	p.inspect("secrets-issue-refused")
	p.fill("Secret name for the account", "Build bot")
	p.pressEnter()
	p.see("Issued the account")
	p.click("Secrets")
	p.seeIn("#results", "Issued account")
	p.inspect("secrets-issued")

	p.click("Key of Release notes")
	p.fill("New value", apptest.Key)
	p.click("Replace value")
	p.see("Needs redeploy")
	p.inspect("secret-redeploy")
	p.click("Redeploy")
	p.see("Began the deploy")

	p.open(site.URL + "/console/namespaces/" + site.Namespace)
	p.click("Keep keys from every Agent")
	p.click("Save key policy")
	p.see("Saved the key policy")
	p.inspect("namespace-key-policy")
}

func TestAnAgentsTabsKeepToOneRowWithTheCurrentOneInView(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/agents/"+site.Agent("Triage").ID+"/access")

	for _, size := range []viewport{{"laptop", 1200, 800}, narrow} {
		p.resize(size)

		require.Equal(t, 1, read[int](p, `new Set([...document.querySelectorAll(".tabs a")].map((tab) => tab.offsetTop)).size`), size.name)
		p.await(`document.querySelector(".tabs [aria-current]").getBoundingClientRect().right <= innerWidth`)
	}
}
