package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/provider"
	"berth/templates/create"
	"berth/web/webtest"
)

var firstModel, secondModel = provider.OpenAI.Models()[0], provider.OpenAI.Models()[1]

// emptyForm is the path of a draft that nobody has used.
func emptyForm() string { return "/agents/new?draft=" + creation.NewDraftID() }

// startAgent goes from the Agent list to the empty form.
func (p *page) startAgent() {
	p.t.Helper()
	p.click("Create Agent")
	p.clickAt(`document.getElementById("start-empty")`)
	p.await(`field("Agent name")`)
}

// openForm opens a new draft through a proxy.
func openForm(t *testing.T) (*page, *webtest.Site, *proxy) {
	t.Helper()
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	between := newProxy(t, site)
	return signedIn(t, site, between.url, emptyForm()), site, between
}

// awaitSaved waits until a reply shows that the server holds text for field.
func (p *page) awaitSaved(field draft.Field, text string) {
	p.t.Helper()
	p.await(`document.getElementById(%s).value.includes(%s)`, create.SeenInput, create.Fingerprint(field, text))
}

// untickDeploy waits until the server has heard of it.
func (p *page) untickDeploy() {
	p.t.Helper()
	p.click("Deploy now")
	p.awaitSaved(draft.FieldDeployNow, "")
}

// complete fills in the least that creates an Agent, and leaves no request to come.
func (p *page) complete(name string) {
	p.t.Helper()
	p.fill("Agent name", name)
	p.fill("API key", apptest.Key)
	p.choose("Model", firstModel.Name)
	p.seeIn("#summary", "Nothing is missing")
}

func TestAReplyKeepsFocusCaretScrollAndOpenDisclosures(t *testing.T) {
	p, _, _ := openForm(t)
	p.fill("API key", apptest.Key)
	p.click("Advanced settings")
	p.click("USER.md")
	p.fill("USER.md", "one three")
	read[bool](p, `(field("USER.md").setSelectionRange(4, 4), true)`)
	scrolled := read[float64](p, `scrollY`)
	require.Positive(t, scrolled)

	p.insert("two ")
	p.awaitSaved(draft.FileField("USER.md"), "one two three")

	require.Equal(t, "file-user", read[string](p, `document.activeElement.id`))
	require.Equal(t, len("one two "), read[int](p, `document.activeElement.selectionStart`))
	require.InDelta(t, scrolled, read[float64](p, `scrollY`), 1)
	require.Equal(t, []string{"advanced", "file-user-section"}, read[[]string](p, `all("details[open]").map((e) => e.id)`))
	require.Equal(t, apptest.Key, p.value("API key"))
}

func TestASlowReplyOverwritesNothingEnteredAfterItsRequest(t *testing.T) {
	p, _, between := openForm(t)
	p.click("Advanced settings")
	held, release := between.holdNextReply()
	p.fill("Agent name", "Old")
	<-held

	p.insert(" and newer")
	p.choose("Model", firstModel.Name)
	p.choose("Model", secondModel.Name)
	p.fill("Fallback models", "spare-1")
	p.click("Use a Secret")
	release()

	p.awaitSaved(draft.FieldKeySource, string(draft.SecretKey))
	p.awaitSaved(draft.FieldFallbacks, "spare-1")
	require.Equal(t, "Old and newer", p.value("Agent name"))
	require.Equal(t, secondModel.ID, p.value("Model"))
	require.Contains(t, p.value("Configuration JSON"), "openai/"+secondModel.ID)
	require.Contains(t, p.value("Configuration JSON"), "openai/spare-1")
}

func TestJSONTypedWhileARewriteIsOnItsWayWins(t *testing.T) {
	p, _, between := openForm(t)
	const typed = `{agents: {defaults: {model: "anthropic/claude-typed"}}}`
	p.click("Advanced settings")
	held, release := between.holdNextReply()
	p.choose("Model", firstModel.Name)
	<-held
	p.fill("Configuration JSON", typed)
	p.clickAt(`field("Agent name")`)
	release()

	p.seeIn("#summary", "claude-typed")
	require.Equal(t, typed, p.value("Configuration JSON"))
	require.Equal(t, string(provider.Anthropic), p.value("Provider"))
	require.Equal(t, "claude-typed", p.value("Model"))
}

func TestATypedKeyOutlivesARefusalButNotItsProvider(t *testing.T) {
	p, _, _ := openForm(t)
	p.expectStatus(http.StatusUnprocessableEntity)
	p.fill("API key", apptest.Key)
	p.click("Create Agent")
	p.awaitFocus("problems")
	require.Equal(t, "Error: Create Agent · Berth", read[string](p, `document.title`))
	require.Equal(t, apptest.Key, p.value("API key"))
	require.NotContains(t, read[string](p, `document.documentElement.outerHTML`), apptest.Key)

	p.click("Enter an Agent name")
	p.awaitFocus("name")
	p.insert("Named")
	p.awaitSaved(draft.FieldName, "Named")
	require.NotContains(t, p.text(), "Enter an Agent name")
	require.Equal(t, "true", read[string](p, `field("Model").ariaInvalid`), "the other problem stays")

	p.choose("Provider", "Anthropic")
	p.seeIn("#summary", "Anthropic")
	require.Empty(t, p.value("API key"))
	p.seeIn("#needed", "An API key")
}

func TestARefusedRewriteOpensAndFocusesTheJSONAndWorksAfterAFix(t *testing.T) {
	p, _, _ := openForm(t)
	const broken = "{\n  gateway: {,\n}"
	p.choose("Model", firstModel.Name)
	p.awaitSaved(draft.FieldModel, firstModel.ID)
	p.click("Advanced settings")
	p.fill("Configuration JSON", broken)
	p.awaitSaved(draft.FieldJSON, broken)
	p.click("Advanced settings")

	p.choose("Model", secondModel.Name)
	p.awaitFocus("configuration")
	p.seeIn("#configuration-notes", "Line 2, column 13")
	require.Equal(t, broken, p.value("Configuration JSON"))
	require.Equal(t, firstModel.ID, p.value("Model"))

	p.choose("Provider", "Anthropic")
	p.awaitFocus("configuration")
	require.Equal(t, string(provider.OpenAI), p.value("Provider"))

	p.fill("Configuration JSON", "{}")
	p.choose("Model", secondModel.Name)
	p.await(`field("Configuration JSON").value.includes(%s)`, secondModel.ID)
}

func TestTheModelToggleMovesTheFocusAndIsLockedWhileItsRequestIsPending(t *testing.T) {
	p, _, between := openForm(t)
	p.complete("Toggle")
	held, release := between.holdNextReply()
	p.click("Enter model ID manually")
	<-held
	require.Equal(t, "true", read[string](p, `control("Enter model ID manually").ariaDisabled`))
	release()

	p.awaitFocus("manual-model")
	require.Equal(t, firstModel.ID, p.value("Model"))
	require.True(t, read[bool](p, `field("Model").required`))

	p.insert("-unlisted")
	p.click("Choose a model from the list")
	p.awaitFocus("model")
	require.Empty(t, p.value("Model"))
	require.Equal(t, apptest.Key, p.value("API key"))
}

func TestCreatingASecretInlineKeepsTheEditsBeneathItsDialog(t *testing.T) {
	p, site, _ := openForm(t)
	site.Secret("Unrelated", "unrelated-value")
	p.fill("Agent name", "Beneath")
	p.click("Use a Secret")
	p.click("Create new Secret")
	p.fill("Secret name", "Abandoned")
	p.fill("Value", "abandoned-value")
	p.pressEscape()
	require.Equal(t, "Beneath", p.value("Agent name"))
	p.await(`document.getElementById("new-secret-value").value === ""`)

	p.click("Create new Secret")
	p.fill("Value", apptest.Key)
	p.fill("Secret name", "unrelated")
	p.pressEnter()
	p.see("already named")
	require.Equal(t, apptest.Key, p.value("Value"))
	p.fill("Secret name", "Team key")
	p.pressEnter()

	p.seeIn("#summary", "Team key")
	require.True(t, read[bool](p, `document.activeElement.checked && !document.querySelector("dialog[open]")`))
	require.Empty(t, read[string](p, `document.getElementById("new-secret-value").value`))

	p.fill("Search: Secret with the API key", "TEAM")
	p.pressEnter()
	p.await(`!document.body.innerText.includes("Unrelated")`)
	p.fill("Agent name", "Still here")
	p.awaitSaved(draft.FieldName, "Still here")
	require.NotEqual(t, "true", read[string](p, `String(field("Model").ariaInvalid)`), "Enter in the search box submitted the form")
}

func TestALostReplyHoldsCreateBackUntilTheJournalIsRead(t *testing.T) {
	p, site, between := openForm(t)
	p.expectStatus(http.StatusBadGateway)
	p.untickDeploy()
	p.complete("Uncertain")
	mend := site.FailWrites("INSERT ON secrets")
	between.loseNextReply()
	p.click("Create Agent")
	p.see("The outcome is unknown")
	p.inspect("form-outcome-unknown")

	p.fill("Agent name", "Certain")
	p.awaitSaved(draft.FieldName, "Certain")
	require.True(t, read[bool](p, `control("Create Agent").disabled`))
	p.click("Check credential registration")
	p.see("Nothing was saved")

	mend()
	between.loseNextReply()
	p.click("Create Agent")
	p.await(`control("Check credential registration") || document.getElementById("agent-status")`)
	require.Equal(t, 1, site.Count("agents"))
	p.click("Check credential registration")
	p.seeIn("#agent-status", "Not deployed")
	require.Equal(t, 1, site.Count("agents"))
}

func TestTextIsSavedAgainAfterALostReplyAndSurvivesAReload(t *testing.T) {
	p, _, between := openForm(t)
	p.expectStatus(http.StatusBadGateway)
	between.loseNextReply()
	p.fill("Agent name", "Patient")
	p.see("Not saved yet")
	require.NotContains(t, p.text(), "Bad Gateway")
	p.awaitSaved(draft.FieldName, "Patient")
	require.NotContains(t, p.text(), "Not saved yet")

	other := p.newTab()
	other.open(p.url())
	require.Equal(t, "Patient", other.value("Agent name"))
}

func TestTheLastKeystrokesSurviveAnImmediateReload(t *testing.T) {
	p, _, _ := openForm(t)
	p.choose("Provider", "OpenAI-compatible")
	p.see("Base URL")
	p.fill("Model", "never-left")
	p.do(chromedp.Reload())
	p.await(`field("Model").value === "never-left"`)
}

func TestAPostThatIsRefusedWholeLeavesTheTextAsTyped(t *testing.T) {
	p, site, _ := openForm(t)
	p.expectStatus(http.StatusForbidden)
	require.NoError(t, site.Access.Disarm(t.Context(), site.Admin.ID))
	p.fill("Agent name", "Kept")
	p.seeIn("#toasts", "You need the Agent permission")
	p.see("Not saved yet")
	require.Equal(t, "Kept", p.value("Agent name"))

	require.NoError(t, site.Access.Bind(t.Context(), site.Admin.ID, access.InstallationAdmin, access.Installation()))
	p.insert(" on")
	p.awaitSaved(draft.FieldName, "Kept on")
	require.NotContains(t, p.text(), "You need")
}

func TestFortyLinesTypedAfterTheSessionEndedComeBackAfterSigningIn(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	token, err := site.Accounts.IssueLink(t.Context(), "")
	require.NoError(t, err)
	p := newPage(t)
	p.expectStatus(http.StatusUnauthorized)
	p.createAdministrator(site.URL + "/console/welcome/" + token)
	p.startAgent()
	p.complete("Interrupted")
	p.click("Advanced settings")
	p.click("AGENTS.md")

	site.Exec(`UPDATE sessions SET expires_at = '2001-01-01'`)
	lines := strings.Repeat("A line with <b>, & and \"quotes\".\n", 40)
	p.fill("AGENTS.md", lines)
	p.see("Your session ended")
	require.NotContains(t, read[string](p, `document.documentElement.outerHTML`), apptest.Key)
	p.inspect("sign-in-carrying")
	p.fill("Email", email)
	p.fill("Password", password)
	p.pressEnter()

	p.await(`field("Agent name")`)
	require.Equal(t, "Interrupted", p.value("Agent name"))
	require.Equal(t, firstModel.ID, p.value("Model"))
	require.Equal(t, lines, read[string](p, `document.getElementById("file-agents").value`))
	require.Empty(t, p.value("API key"))
}

func TestStartOverClearsTheFormAndTheTypedKey(t *testing.T) {
	p, _, _ := openForm(t)
	p.complete("Second thoughts")
	p.click("Start over")
	p.click("Start over")
	p.awaitFocus("name")
	require.Empty(t, p.value("Agent name")+p.value("API key")+p.value("Model"))
}

func TestARejectedKeyIsFixedOrRolledBackFromTheFailedDeploy(t *testing.T) {
	p, site, _ := openForm(t)
	p.untickDeploy()
	p.complete("Stubborn")
	p.fill("API key", "sk-wrong-first")
	p.click("Create Agent")
	p.seeIn("#agent-status", "Not deployed")
	p.click("Deploy")
	p.see("The provider rejected this key")

	p.click("Roll back and edit")
	p.see("its name is free")
	require.Equal(t, "Stubborn", p.value("Agent name"))
	require.Zero(t, site.Count("agents"))
	p.untickDeploy()
	p.click("Create Agent")
	p.seeIn("#agent-status", "Not deployed")
	p.click("Deploy")

	p.click("Fix and deploy again")
	p.click("Type a key")
	p.fill("API key", apptest.Key)
	p.inspect("form-fix")
	p.click("Save and deploy")
	p.seeIn("#agent-status", "Running")
	require.Equal(t, 1, site.Count("agents"))
	require.Equal(t, 1, site.Count("configurations"))
}
