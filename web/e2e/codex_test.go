package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/harness/codex/codextest"
	"berth/internal/provider"
	"berth/internal/provider/providertest"
	"berth/internal/secret"
	"berth/web/webtest"
)

func siteWithCodex(t *testing.T) *webtest.Site {
	t.Helper()
	return webtest.New(t, webtest.Options{Options: apptest.Options{Adjust: func(parts *app.Parts) { parts.Codex = codextest.Installed(t) }}})
}

// fillForCodex leaves both Keep the key from the Agent and Deploy now as they come.
func (p *page) fillForCodex(name, key string) {
	p.t.Helper()
	p.fill("Agent name", name)
	p.click("Codex")
	p.seeIn("#summary", "Codex, Dedicated")
	p.fill("API key", key)
	p.choose("Model", firstModel.Name)
	p.seeIn("#summary", "Nothing is missing")
}

func TestACodexAgentIsProvisionedFromTheFormAndStreamsAReply(t *testing.T) {
	t.Parallel()
	openAI := providertest.New(t, providertest.Options{Key: apptest.Key})
	berth := startServer(t, "--openai-url", openAI.URL)
	p := newPage(t)
	p.createAdministrator(berth.welcomeLink)
	p.startAgent()
	p.fillForCodex("Wren", apptest.Key)
	trial := providertest.Hang()
	openAI.Script(trial)

	p.click("Create Agent")

	p.seeIn(`#provisioning li[data-tone="busy"]`, "Try the model")
	require.Len(t, read[[]string](p, `all('#provisioning li[data-tone="good"]').map(words)`), 7)
	trial.Release()
	p.seeIn("#agent-status", "Running")
	p.seeIn("#deployment", "Version 1")
	require.Contains(t, p.url(), "?revision=rev_")

	answer := providertest.Stall()
	openAI.Script(answer)
	p.click("Open chat")
	p.await(`!control("Send").disabled`)
	p.fill("Message", "Who is there?")
	p.pressEnter()
	p.await(`words(document.querySelector(".turn[data-state=answering] .reply")).startsWith(%s)`, providertest.Greeting[:3])
	answer.Release()
	p.seeIn(".turn:not([data-state=answering]) .reply", providertest.Greeting)
	last := openAI.LastRequest()
	require.Equal(t, []string{"/v1/responses", apptest.Key}, []string{last.Path, last.Key})
	require.Contains(t, last.Body, "Who is there?")
	require.NotContains(t, berth.log.String(), apptest.Key)
}

func TestARejectedKeyGivesTheFormBackAndTheCorrectedOneWorks(t *testing.T) {
	t.Parallel()
	const wrongKey = "sk-wrong-51c7d09e"
	site := siteWithCodex(t)
	site.Provider.SetKey(wrongKey)
	site.Provider.Script(providertest.RepeatKey(http.StatusUnauthorized))
	p := signedIn(t, site, site.URL, emptyForm())
	p.fillForCodex("Wren", wrongKey)
	p.inspect("form-codex")

	p.click("Create Agent")

	p.see("The deploy failed")
	p.awaitFocus("provisioning-problems")
	require.Equal(t, []string{"Wren", firstModel.ID}, []string{p.value("Agent name"), p.value("Model")})
	require.Equal(t, "true", read[string](p, `field("API key").ariaInvalid`))
	require.NotContains(t, read[string](p, `document.documentElement.outerHTML`)+site.Logs.String(), wrongKey)
	site.AssertNoAgent()
	p.inspect("form-provisioning-failed")

	site.Provider.SetKey(apptest.Key)
	trial := providertest.Hang()
	site.Provider.Script(trial)
	p.fill("API key", apptest.Key)
	p.click("Create Agent")
	p.seeIn(`#provisioning li[data-tone="busy"]`, "Try the model")
	p.inspect("provisioning")
	trial.Release()
	p.seeIn("#agent-status", "Running")
	p.seeIn("h1", "Wren")
	require.Equal(t, []int{1, 1}, []int{site.Count("secrets"), site.Count("credential_sources")})
}

// hunt prints each key that is in any environment or file which the Agent can
// read, and the name of its own key's variable, which shows that it looked.
const hunt = `{ env; cat /proc/*/environ; grep -rha sk-test- "$HOME" "$TMPDIR" . /tmp %s; } 2>/dev/null | grep -aoE 'sk-test-[0-9a-f]+|AGENT_MODEL_KEY' | sort -u`

func TestAnAgentBehindTheGatewayUsesAKeyThatItCannotFind(t *testing.T) {
	t.Parallel()
	site := siteWithCodex(t)
	source, values := site.Source("Shared", provider.Target{Kind: provider.OpenAI}), apptest.CodexValues(firstModel.ID)
	kept := site.Provision(apptest.Request("Kept", values, agent.Through(source.ID))).AgentID
	handed := site.Provision(apptest.Request("Handed", values, apptest.KeyFrom(site.Namespace, source.SecretID()))).AgentID
	search := func(agentID string) string {
		site.Provider.Script(providertest.Shell(fmt.Sprintf(hunt, site.Installation.Dir)))
		require.Equal(t, providertest.Greeting, site.Say(agentID, "Find your key").Reply)
		return site.Provider.LastRequest().ToolOutput()
	}

	require.Contains(t, search(handed), apptest.Key, "the search cannot find even a key that is there")
	found := search(kept)
	assert.Contains(t, found, "AGENT_MODEL_KEY")
	assert.NotRegexp(t, `sk-test-\w`, found)
	assert.Equal(t, apptest.Key, site.Provider.LastRequest().Key)

	replacement := "sk-test-b0b1b2b3b4"
	_, err := site.Secrets.Update(t.Context(), site.Admin, site.Namespace, source.SecretID(), secret.Patch{Value: &replacement})
	require.NoError(t, err)
	site.Provider.SetKey(replacement)
	assert.Equal(t, providertest.Greeting, site.Say(kept, "And now?").Reply)
	assert.Equal(t, replacement, site.Provider.LastRequest().Key)

	_, err = site.Usage.SetBudget(t.Context(), site.Admin, access.Agent(site.Namespace, kept), 10_000)
	require.NoError(t, err)
	site.Provider.Script(providertest.Costing("That was dear", 9_000, 1_000))
	assert.Equal(t, "That was dear", site.Say(kept, "Think hard").Reply)
	calls := len(site.Provider.Requests())
	refused := site.Say(kept, "Once more")
	assert.Equal(t, chat.Failed, refused.State)
	assert.Contains(t, refused.Failure, "budget")
	assert.Len(t, site.Provider.Requests(), calls)
}

func TestABrokenChangeGoesBackToTheLastGoodVersionWhichStillAnswers(t *testing.T) {
	t.Parallel()
	site := siteWithCodex(t)
	auth := agent.Through(site.Source("Shared", provider.Target{Kind: provider.OpenAI}).ID)
	id := site.Provision(apptest.Request("Wren", apptest.CodexValues(firstModel.ID), auth)).AgentID
	p := signedIn(t, site, site.URL, "/agents/"+id+"/configuration")
	answersWith := func(model string) {
		t.Helper()
		site.AwaitStatus(id, agent.Running)
		require.Equal(t, providertest.Greeting, site.Say(id, "Hello").Reply)
		require.Equal(t, model, site.Provider.LastRequest().Model)
	}
	deployWith := func(change func()) {
		p.click("Configuration")
		p.click("Edit")
		p.see("Edit Agent")
		change()
		p.click("Deploy now")
		p.click("Save and deploy")
	}

	deployWith(func() { p.choose("Model", secondModel.Name) })
	p.seeIn("#deployment", "Version 2")
	p.see("Open chat")
	answersWith(secondModel.ID)

	deployWith(func() {
		p.click("Enter model ID manually")
		p.awaitFocus("manual-model")
		p.fill("Model", "no-such-model")
	})
	p.see("Deploy failed")
	p.see("last good version")
	answersWith(secondModel.ID)

	p.click("Versions")
	p.clickAt(`all("button").filter((e) => words(e).startsWith("Roll back")).at(-1)`)
	p.clickAt(`document.querySelector(":modal") && all("button").find((e) => words(e).startsWith("Roll back"))`)
	p.seeIn("#deployment", "Version 4")
	p.see("Open chat")
	answersWith(firstModel.ID)
}

func TestASignInWithChatGPTIsFollowedLiveAndRealCodexUsesIt(t *testing.T) {
	t.Parallel()
	site := siteWithCodex(t)
	p := signedIn(t, site, site.URL, emptyForm())
	p.fill("Agent name", "Wren")
	p.click("Codex")
	p.click("ChatGPT sign-in")
	p.click("Sign in with ChatGPT")
	p.see("enter this code")
	p.inspect("form-device-code")

	site.ChatGPT.Approve(read[string](p, `words(document.getElementById("sign-in-code"))`))

	p.see("Signed in as")
	p.choose("Model", firstModel.Name)
	p.seeIn("#summary", "Nothing is missing")
	p.inspect("form-signed-in")
	p.click("Create Agent")
	p.deployAndOpenChat()
	p.chat("Who is there?", providertest.Greeting)
	require.Contains(t, site.ChatGPT.Model.LastRequest().Body, "Who is there?")
}
