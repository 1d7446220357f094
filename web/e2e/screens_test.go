package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/internal/provider"
	"berth/internal/provider/providertest"
	"berth/web/console"
	"berth/web/webtest"
)

var screenshots = flag.String("screenshots", "", "write a picture of each screen to this directory")

type viewport struct {
	name          string
	width, height int64
}

var wide, narrow = viewport{"wide", 1280, 860}, viewport{"narrow", 390, 844}

func (p *page) resize(size viewport) { p.do(chromedp.EmulateViewport(size.width, size.height)) }

const findViolations = `axe.run({resultTypes: ["violations"], %s}).then(({violations}) =>
	violations.flatMap((rule) => rule.nodes.map((node) => rule.id + " at " + node.target + ": " + node.failureSummary)))`

// A theme changes only colours, so the other rules need only one of them.
var themes = []struct{ name, rules string }{
	{"dark", `runOnly: ["cat.color"], rules: {"color-contrast-enhanced": {enabled: false}}`},
	{"light", `rules: {"target-size": {enabled: true}}`},
}

// inspect holds the screen as it stands to axe-core's rules, in both widths and themes.
func (p *page) inspect(name string) {
	p.t.Helper()
	if !read[bool](p, `"axe" in window`) {
		axe, err := os.ReadFile("../../node_modules/axe-core/axe.min.js")
		require.NoError(p.t, err, "make test installs axe-core")
		p.do(chromedp.Evaluate[chromedp.Void](string(axe)))
	}

	for _, size := range []viewport{narrow, wide} {
		p.resize(size)
		for _, theme := range themes {
			view := name + "-" + size.name + "-" + theme.name
			call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme.name}}})
			violations, err := chromedp.Run(p.ctx, chromedp.Evaluate[[]string](fmt.Sprintf(findViolations, theme.rules), chromedp.EvalAwaitPromise))
			require.NoError(p.t, err)
			assert.Empty(p.t, violations, view)
			assert.False(p.t, read[bool](p, `document.documentElement.scrollWidth > document.documentElement.clientWidth`), "%s scrolls sideways", view)
			p.photograph(view)
		}
	}
}

func (p *page) photograph(name string) {
	p.t.Helper()
	if *screenshots == "" {
		return
	}
	read[bool](p, `(scrollTo(0, 0), true)`)
	picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	require.NoError(p.t, err)
	require.NoError(p.t, os.MkdirAll(*screenshots, 0o750))
	require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
}

func TestScreensForSigningInAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	token, err := site.Accounts.IssueLink(t.Context(), "")
	require.NoError(t, err)
	link := site.URL + console.WelcomePath(token)
	p := newPage(t)
	p.expectStatus(http.StatusUnprocessableEntity)
	p.expectStatus(http.StatusNotFound)

	p.open(site.URL)
	p.see("no administrator yet")
	p.inspect("sign-in-unclaimed")

	p.open(link)
	p.fill("Email", "admin")
	p.fill("Password", password)
	p.pressEnter()
	p.see("Email must look like")
	require.Equal(t, password, p.value("Password"))
	p.inspect("welcome-refused")

	p.createAdministrator(link)
	p.click("Sign out")
	p.fill("Email", email)
	p.inspect("sign-in")
	p.fill("Password", "not the password")
	p.pressEnter()
	p.see("The email or password is not right")
	p.inspect("sign-in-refused")

	p.open(link)
	p.see("already used")
	p.inspect("link-spent")
}

func TestScreensOfTheFormAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	site.Secret("OpenAI production", apptest.Key)
	site.Secret("Tracker token", "tracker-token-value")
	p := signedIn(t, site, site.URL, emptyForm())
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("form-empty")

	p.click("Create Agent")
	p.see("The Agent was not created")
	p.inspect("form-refused")

	p.fill("Agent name", "Release notes")
	p.click("Use a Secret")
	p.click("OpenAI production")
	p.choose("Model", provider.OpenAI.Models()[0].Name)
	p.seeIn("#summary", "Nothing is missing")
	p.click("Test connection")
	p.see("The key was accepted")
	p.inspect("form-full")

	p.click("Create new Secret")
	p.click("Create Secret")
	p.see("Enter a Secret name")
	p.inspect("form-new-secret-refused")
	p.click("Cancel")

	p.click("Advanced settings")
	p.click("IDENTITY.md")
	good := p.value("Configuration JSON")
	p.fill("Configuration JSON", `// Notes
{env: {vars: {TRACKER: "${TRACKER_TOKEN}"}}, gateway: {auth: {token: "pasted-by-mistake"}}}`)
	p.see("Move into a Secret")
	p.inspect("form-advanced")

	p.fill("Configuration JSON", good)
	p.seeIn("#summary", "Nothing is missing")
	p.untickDeploy()
	site.FailWrites("INSERT ON agents")
	p.click("Create Agent")
	p.see("Discard saved Configuration")
	p.inspect("form-write-failed")

	p.click("Agents")
	p.see("Unused Configurations")
	p.inspect("agents-leftovers")
}

func TestScreensOfAnAgentAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Prefix: "/tools/agents"})
	a := site.Agent("Release notes")
	p := signedIn(t, site, site.URL, "/agents/"+a.ID)
	p.inspect("agent-saved")

	site.Runtime.BehaveOnce(harnesstest.Behavior{NeverReady: true})
	p.click("Deploy")
	p.see("usually takes")
	p.inspect("agent-deploying")
	p.click("Stop")
	p.see("stopped before this deploy finished")

	site.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "Invalid config: gateway.bogus is not a setting"})
	p.click("Deploy")
	p.see("Roll back and edit")
	p.inspect("agent-failed")

	site.Provider.Script(providertest.Status(http.StatusServiceUnavailable))
	p.click("Redeploy")
	p.see("Check again")
	p.inspect("agent-warning")
	p.click("Check again")
	p.see("The model answered")

	p.click("Open chat")
	p.see("No messages yet")
	p.inspect("chat-empty")
	p.chat("Summarize this:\n\n### Changes\n- **Faster** deploys\n- A `--data` flag\n\n| Area | Count |\n|---|--:|\n| API | 3 |\n\n<img src=x onerror=alert(1)>", "Faster")
	p.chat(harnesstest.CallTool, harnesstest.ToolName)
	p.chat(harnesstest.PrintKey, "You said")
	p.chat(harnesstest.Fail, harnesstest.FailureMessage)
	p.inspect("chat-full")

	p.click("Logs")
	p.seeIn("#log", "model key: [redacted]")
	p.inspect("logs")

	p.click("Delete")
	p.see("What goes")
	p.inspect("agent-delete")
	mend := site.FailWrites("DELETE ON agents")
	p.click("Delete Agent")
	p.seeIn("#agent-status", "Deletion blocked")
	p.inspect("deletion-blocked")
	mend()
	p.click("Retry deletion")
	p.seeIn("#agent-status", "Deleted")
	p.inspect("deletion-done")
}

func TestScreensWithListsAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/agents")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.expectStatus(http.StatusConflict)
	p.expectStatus(http.StatusInternalServerError)
	p.inspect("agents-empty")
	p.click("Secrets")
	p.see("No Secrets yet")
	p.inspect("secrets-empty")

	p.click("Create Secret")
	p.fill("Value", apptest.Key)
	p.click("Create Secret")
	p.see("Enter a Secret name")
	require.Equal(t, apptest.Key, p.value("Value"))
	p.inspect("secrets-refused")
	p.fill("Secret name", "OpenAI production")
	p.pressEnter()
	p.see("Created the Secret")

	running := site.RunningAgent("Release notes")
	for _, name := range []string{"翻译助手", "<b>&\"", "On-call triage for the payments and billing platform, Europe and Asia"} {
		site.Agent(name)
	}
	site.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "no"})
	failed := site.Agent("Backlog grooming")
	site.Deploy(failed.ID)
	site.AwaitStatus(failed.ID, agent.Failed)

	p.open(site.URL + "/console/secrets")
	p.inspect("secrets-full")
	p.click("Key of " + running.Name)
	p.fill("New value", "sk-replacement-77")
	p.click("Replace value")
	p.see("Replaced the value")
	p.inspect("secret")

	p.click("Agents")
	p.see("Needs redeploy")
	p.inspect("agents-full")
	p.fill("Search Agents", "zebra")
	p.see("No Agents match")
	require.Contains(t, p.url(), "q=zebra")
	p.inspect("agents-no-matches")

	p.click("Namespaces")
	p.click("Create Namespace")
	p.fill("Namespace name", "Payments")
	p.pressEnter()
	p.see("Created the Namespace")
	p.click("Namespaces")
	p.see("current")
	p.clickAt(`document.querySelector(".switcher summary")`)
	p.inspect("namespaces")
	p.click("Settings")
	p.click("Delete Namespace")
	p.click("Delete Namespace")
	p.seeIn("#toasts", "This Namespace still holds")
	p.inspect("namespace-not-empty")

	site.Exec(`ALTER TABLE secrets RENAME COLUMN name_key TO lost`)
	p.click("Secrets")
	p.see("This page could not be loaded")
	p.inspect("secrets-failing")
}

func TestOnAPhoneTheSectionsAreBehindAMenu(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
	p := signedIn(t, site, site.URL, "/agents")
	p.resize(narrow)
	assert.NotContains(t, p.text(), "Credential Sources")

	p.click("Menu")
	p.see("Credential Sources")
	p.photograph("menu-narrow")
	p.click("Secrets")
	p.seeIn("h1", "Secrets")
	assert.NotContains(t, p.text(), "Credential Sources")
}

func TestInALowWindowTheSidebarScrollsToSignOut(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, emptyForm())
	p.resize(viewport{"low", 1280, 480})

	assert.True(t, read[bool](p, `((sidebar) => {
		sidebar.scrollTop = sidebar.scrollHeight;
		return sidebar.querySelector(".account button").getBoundingClientRect().bottom <= innerHeight;
	})(document.querySelector(".sidebar-inner"))`))
}
