package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/draft"
	"berth/internal/mcpserver/mcptest"
	"berth/internal/plugin"
	"berth/web/webtest"
)

// typeToken sets the form up for Codex's catalogue.
func (p *page) typeToken(site *webtest.Site) {
	p.t.Helper()
	p.click("Codex")
	p.click("Service account token")
	p.fill("Token", site.ChatGPT.ServiceAccountToken())
}

// inReach reports whether a click on an element would land on it, with no scrolling.
func (p *page) inReach(id string) bool {
	p.t.Helper()
	return read[bool](p, `((e, box = e.getBoundingClientRect()) =>
		e.contains(document.elementFromPoint(box.x + box.width / 2, box.bottom - 2)))(document.getElementById(%s))`, id)
}

func inBothWidths(t *testing.T, test func(*page, *webtest.Site, *proxy)) {
	t.Helper()
	t.Parallel()
	for _, size := range []viewport{wide, narrow} {
		t.Run(size.name, func(t *testing.T) {
			p, site, between := openForm(t)
			p.resize(size)
			test(p, site, between)
		})
	}
}

func TestDialogTabsRememberWhereTheyWereAndThePanesScroll(t *testing.T) {
	inBothWidths(t, func(p *page, site *webtest.Site, _ *proxy) {
		t, hosted := p.t, chatgpttest.Plugins(60)
		for n := range 30 {
			hosted[10].Tools = append(hosted[10].Tools, plugin.Tool{ID: fmt.Sprintf(`list "%d"`, n)})
		}
		site.ChatGPT.SetPlugins(hosted...)
		shown := func() []string {
			return read[[]string](p, `[field("Search plugins").value, field("Filter tools").value,
				...all("#plugin-title h3, .plugin-row[aria-expanded=true] code").map(words)]`)
		}
		p.typeToken(site)
		p.openPlugins()
		p.seeIn("#plugin-count", "1–25 of 60")
		p.showPlugin("plugin-0025")
		assert.Positive(t, read[float64](p, `all(".plugin-list")[0].scrollTop`), "choosing a plugin keeps the list where it was")
		assert.Contains(t, read[string](p, `words(document.activeElement)`), "plugin-0025")
		p.click("Next")
		p.seeIn("#plugin-count", "26–50")
		assert.Zero(t, read[float64](p, `all(".plugin-list")[0].scrollTop`))
		p.awaitFocus("plugins-next")

		p.fill("Search plugins", "001")
		p.seeIn("#plugin-count", "of 11")
		p.awaitFocus("available-query")
		p.showPlugin("plugin-0011")
		p.see(`list "29"`)
		p.click("Add plugin")
		p.see("Remove plugin")
		p.clickRow(`list "29"`)
		p.choose("Use", "Off")
		p.await(`words(all("[aria-expanded=true]")[0]).endsWith("Off") && document.activeElement === field("Use")`)
		assert.Positive(t, read[float64](p, `all(".plugin-details")[0].scrollTop`))
		p.click("Access and credential setup")
		for _, id := range []string{"plugins-done", "available-query", "plugins-next"} {
			assert.True(t, p.inReach(id), id)
		}
		p.click("Access and credential setup")
		p.fill("Filter tools", "29")
		p.await(`all("#plugin-tools .plugin-row").length === 1`)
		calls := site.ChatGPT.PluginRequests()

		p.click("Configured")
		p.seeIn("#plugin-count", "of 1")
		p.await(`field("Search plugins").id === "configured-query"`)
		p.showPlugin("plugin-0011")
		p.clickRow("create")
		p.see("Adds a record")
		assert.Equal(t, []string{"", "", "plugin-0011", "create"}, shown())
		p.click("Available")
		p.seeIn("#plugin-count", "of 11")
		assert.Equal(t, []string{"001", "29", "plugin-0011", `list "29"`}, shown())
		p.click("Configured")
		p.see("Adds a record")
		assert.Equal(t, calls, site.ChatGPT.PluginRequests())

		p.click("Remove plugin")
		p.see("Choose a plugin to see its tools")
		p.awaitFocus("configured-query")
		p.pressEscape()
		p.awaitFocus("configure-plugins")
	})
}

func TestDialogDropsRepliesForAnEarlierCredential(t *testing.T) {
	inBothWidths(t, func(p *page, site *webtest.Site, between *proxy) {
		site.ChatGPT.SetPlugins(chatgpttest.Plugin("earlier"))
		_, releaseUpstream := site.ChatGPT.HoldPlugins()
		p.typeToken(site)
		p.openPlugins()
		p.see("Loading Codex's catalogue")
		p.closePlugins()
		site.ChatGPT.SetPlugins(chatgpttest.Plugin("later"))
		p.fill("Token", site.ChatGPT.ServiceAccountToken())
		p.openPlugins()
		p.seeIn(".plugin-list", "later")
		releaseUpstream()
		p.showPlugin("later")
		p.see("It lists no tools")
		require.NotContains(p.t, p.text(), "earlier")

		// Berth's own reply is late this time. The page that it would bring is for the token.
		held, release := between.holdNextReply()
		p.click("Add plugin")
		<-held
		p.pressEscape()
		p.seeIn("#plugins-summary", "1 enabled")
		p.click("OpenClaw")
		p.seeIn("#summary", "OpenClaw")
		p.click("Configure plugins")
		p.seeIn(":modal", "Loading")
		read[bool](p, `(document.addEventListener("htmx:after:swap", () => window.swapped ??= words(document.querySelector(":modal"))), true)`)
		release()
		p.see("Memory Wiki")
		require.NotContains(p.t, read[string](p, `window.swapped`), "later")
	})
}

func TestDialogSavesAChoiceAgainAfterALostReply(t *testing.T) {
	p, _, between := openForm(t)
	p.expectStatus(http.StatusBadGateway)
	p.openPlugins()
	p.showPlugin("Memory Wiki")
	p.click("Add plugin")
	p.see("Remove plugin")

	between.loseNextReply()
	p.choose("Plugin", "Off")

	p.seeIn("#entry-memory-wiki", "Disabled")
	require.NotRegexp(t, "Bad Gateway|did not answer", p.text())
	p.closePlugins()
	p.seeIn("#plugins-summary", "0 enabled, 1 disabled")
}

func TestDialogAndItsJSONAreLockedWhileTheyCannotBeTrusted(t *testing.T) {
	inBothWidths(t, func(p *page, site *webtest.Site, between *proxy) {
		const label, broken = "Plugin selections JSON", `{"memory-wiki": {enabled: tru`
		awaitLocks := func(json, dialog bool) {
			p.t.Helper()
			p.await(`field(%s).readOnly === %s && control("Configure plugins").matches(":disabled, [aria-disabled]") === %s`, label, json, dialog)
		}
		p.expectStatus(http.StatusBadGateway)
		p.click("Edit as JSON")
		p.fill(label, broken)
		p.seeIn("#plugins-summary", "cannot be read")
		awaitLocks(false, true)
		require.Equal(p.t, broken, p.value(label)) //nolint:testifylint // It is broken JSON, kept to the letter.
		p.insert("e}}")
		p.awaitSaved(draft.FieldPlugins, broken+"e}}")
		awaitLocks(false, false)

		p.complete("Wren")
		p.untickDeploy()
		site.FailWrites("INSERT ON secrets")
		lose := make(chan struct{})
		between.spoils <- func(reply *http.Response) error {
			select {
			case <-lose:
			case <-reply.Request.Context().Done():
			}
			return http.ErrAbortHandler
		}
		p.click("Create Agent")
		awaitLocks(true, true)
		close(lose)
		p.see("The outcome is unknown")
		awaitLocks(true, true)
		p.click("Check credential registration")
		p.see("Nothing was saved")
		awaitLocks(false, false)
	})
}

func TestScreensOfThePluginsDialogAreAccessible(t *testing.T) {
	p, site, _ := openForm(t)
	p.click("Codex")
	p.seeIn("#summary", "Codex")
	p.openPlugins()
	p.inspect("plugins-empty")
	p.closePlugins()

	notes := mcptest.New(t, mcptest.Options{Tools: []plugin.Tool{
		{ID: "add_note", Description: "Adds a note to a notebook, and tells whoever follows it."},
		{ID: "move_every_note_from_one_shared_notebook_to_another_and_keep_its_history"},
	}})
	site.MCPServer("Notes", notes.URL, "")
	long := chatgpttest.Plugin("long")
	long.Name = strings.Repeat("Quarterly planning ", 5)
	site.ChatGPT.SetPlugins(append([]plugin.Entry{long}, chatgpttest.Plugins(chatgpttest.PageSize)...)...)
	site.ChatGPT.FailPlugins(http.StatusServiceUnavailable)
	notes.Fail(http.StatusBadGateway)
	p.typeToken(site)
	p.openPlugins()
	p.showPlugin("Notes")
	p.see("Load its tools again")
	p.see("catalogue is not available")
	p.click("Access and credential setup")
	p.inspect("plugins-failing")

	site.ChatGPT.FailPlugins(0)
	notes.Recover()
	p.click("Access and credential setup")
	p.click("Try again")
	p.see("Load more")
	p.click("Load its tools again")
	p.see("add_note")
	p.click("Add plugin")
	p.choose("Default approval", "Ask before changes")
	p.seeIn("#tool-add_note", "Ask before changes")
	p.clickRow("move_every_note_from_one_shared_notebook_to_another_and_keep_its_history")
	p.choose("Use", "Off")
	p.await(`words(all("[aria-expanded=true]")[0]).endsWith("Off")`)
	p.fill("Approvers", "grace@example.com")
	p.inspect("plugins-full")

	p.showPlugin("plugin-0001")
	p.click("Add plugin")
	p.choose("Plugin", "Off")
	p.closePlugins()
	p.seeIn("#plugins-summary", "1 enabled, 1 disabled")
	p.fill("Agent name", "Wren")
	p.choose("Model", firstModel.Name)
	p.untickDeploy()
	p.click("Create Agent")
	p.seeIn("#agent-status", "Not deployed")
	p.click("Plugins")
	p.see("Approvers: grace@example.com")
	p.inspect("agent-plugins")
	p.open(site.URL + "/console/agents/" + site.Agent("Bare").ID + "/plugins")
	p.inspect("agent-plugins-empty")
}
