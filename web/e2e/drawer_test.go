package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/draft"
	"berth/internal/slack/slacktest"
	"berth/templates/create"
	"berth/web/webtest"
)

// slackSite has a workspace, and the Secrets of both tokens.
type slackSite struct {
	*webtest.Site
	workspace *slacktest.Server
	bot, app  string
}

func newSlackSite(t *testing.T) slackSite {
	t.Helper()
	s := slackSite{Site: webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})}
	s.workspace, s.bot = s.SlackWorkspace()
	s.app = s.Secret("Slack app token", "xapp-stand-in-5d20c7aa").ID
	s.workspace.SetPeople(12)
	s.workspace.AddPeople(slacktest.Person{ID: "U024BE7LH", Name: strings.Repeat("Zoë", 26)})
	s.workspace.AddChannels(slacktest.Channel{ID: "C0123ABCD", Name: "releases"})
	return s
}

func (p *page) clickID(id string) {
	p.t.Helper()
	p.clickAt(`document.getElementById(%s)`, id)
}

// pickTokens waits for each reply, which may move what is beneath a mended problem.
func (p *page) pickTokens(s slackSite) {
	p.t.Helper()
	for field, id := range map[draft.Field]string{draft.FieldSlackBotToken: s.bot, draft.FieldSlackAppToken: s.app} {
		p.clickID(create.OptionID(field, id))
		p.await(`document.getElementById("slack-seen").value.includes(%s)`, create.Fingerprint(field, id))
	}
}

func TestTheDrawerKeepsFocusScrollAndTypingWhileSlackIsSlow(t *testing.T) {
	t.Parallel()
	for _, size := range []viewport{wide, narrow} {
		s := newSlackSite(t)
		p := signedIn(t, s.Site, s.URL, emptyForm())
		p.resize(size)
		p.fill("API key", apptest.Key)
		p.click("Configure Slack")
		p.awaitFocus("slack-enabled")
		p.click("Enable Slack")
		p.click("Apply channel settings")
		p.awaitFocus("slack-problems")
		p.pickTokens(s)

		release := s.workspace.Hold(0)
		p.fill("Search people", "zoe")
		p.see("Still loading from Slack")
		p.fill("Who may use it", "U0000000001")
		p.fill("Search people", "person 0001")
		require.Positive(t, read[float64](p, `document.getElementById("slack-fields").scrollTop`))
		release()

		p.seeIn("#find-users-results", "Person 00012")
		assert.NotContains(t, p.text(), "Zoë")
		assert.Equal(t, "find-users", read[string](p, `document.activeElement.id`))
		assert.True(t, p.inReach("find-users"), size.name)
		assert.True(t, p.inReach("slack-apply"), size.name)
		p.clickID("found-U0000000012")
		p.await(`field("Who may use it").value === "U0000000001, U0000000012"`)
		p.awaitFocus("found-U0000000012")

		p.pressEscape()
		p.awaitFocus("configure-slack")
		p.click("Configure Slack")
		p.await(`field("Who may use it").value === "U0000000001, U0000000012"`)
		p.fill("Channels", "C0123ABCD")
		p.click("Apply channel settings")
		p.seeIn("#channels-summary", "Slack, in 1 channel")
		p.awaitFocus("configure-slack")
		assert.Contains(t, read[string](p, `document.getElementById("configuration").value`), "U0000000012")
		assert.Equal(t, apptest.Key, p.value("API key"))
	}
}

func TestTheDrawerMakesASecretAndIsCancelledWhileSlackHangs(t *testing.T) {
	t.Parallel()
	s := newSlackSite(t)
	p := signedIn(t, s.Site, s.URL, emptyForm())
	p.click("Configure Slack")
	p.fill("Channels", "C0123ABCD")
	p.clickID("slack-bot-token-dialog-open")
	p.await(`document.querySelector("#slack-bot-token-dialog:modal")`)
	p.fill("Secret name", "Second bot")
	p.fill("Value", slacktest.BotToken)
	p.clickID("slack-bot-token-dialog-create")
	p.await(`document.activeElement.closest("#slack-dialog:modal label").innerText.includes("Second bot")`)
	assert.Equal(t, "C0123ABCD", p.value("Channels"))

	s.workspace.Hold(0)
	p.fill("Search channels", "rel")
	p.see("Still loading from Slack")
	p.clickID("slack-cancel")
	p.awaitFocus("configure-slack")
	p.click("Configure Slack")
	p.await(`field("Channels").value === ""`)
}

func TestScreensOfSlackAreAccessible(t *testing.T) {
	t.Parallel()
	s := newSlackSite(t)
	p := signedIn(t, s.Site, s.URL, "/agents/"+s.Agent("Plain").ID+"/channels")
	p.inspect("channels-empty")

	p.open(s.URL + "/console" + emptyForm())
	p.complete("Wren")
	p.untickDeploy()
	p.click("Configure Slack")
	p.click("Enable Slack")
	p.inspect("drawer-empty")
	p.fill("Channels", "general")
	p.click("Apply channel settings")
	p.awaitFocus("slack-problems")
	p.inspect("drawer-refused")

	p.pickTokens(s)
	p.fill("Channels", "C0123ABCD")
	p.fill("Search people", "zoe")
	p.clickID("found-U024BE7LH")
	p.seeIn("#slack-people-names", "Zoë")
	s.workspace.RejectToken()
	p.fill("Search channels", "rel")
	p.see("Slack rejected")
	p.fill("Search people", "o")
	p.see("There are more")
	read[bool](p, `(document.getElementById("slack-channels-list").scrollIntoView(), true)`)
	assert.True(t, read[bool](p, `((e) => e.scrollWidth === e.clientWidth)(document.getElementById("slack-fields"))`), "it scrolls sideways")
	p.inspect("drawer-full")

	p.click("Apply channel settings")
	p.seeIn("#summary", "Slack, in 1 channel")
	p.click("Create Agent")
	p.see("Not deployed")
	p.click("Channels")
	p.seeIn("#slack", "U024BE7LH")
	p.inspect("channels-full")
}

func TestScreensOfTheStartStepAndTheChooserAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
	key := site.Secret("OpenAI production", apptest.Key)
	site.Preset(strings.Repeat("Long", 50), `{variables: {
		team_name: {type: "string", description: "Whose issues to sort."}, turns: {type: "number"}, loud: {type: "boolean"}, key: {type: "password"},
	}, agent: {harnessAuth: {method: "api_key", source: "{{ vars.key }}"}}}`)
	p := signedIn(t, site, site.URL, "/agents/new")
	p.inspect("start-full")

	p.clickAt(`all(".start").find((e) => words(e).startsWith("Long"))`)
	p.click("Use Preset")
	p.awaitFocus("problems")
	p.inspect("chooser-refused")

	p.click("Back")
	p.clickAt(`all(".start").find((e) => words(e).startsWith("Standard Codex"))`)
	p.fill("Name", "Wren")
	p.click("OpenAI production")
	p.awaitSaved(draft.FieldPresetSecret, key.ID)
	p.inspect("chooser-full")
	p.click("Use Preset")
	p.seeIn("#summary", "Nothing is missing")
	assert.Equal(t, "Wren", p.value("Agent name"))

	site.Exec(`DELETE FROM presets`)
	p.open(site.URL + "/console/agents/new")
	p.inspect("start-empty")
}
