package e2e

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/web/webtest"
)

const colleague = "grace@example.com"

// shownOnce waits until a key or a link other than previous has the focus, with
// no dialog left over it, and returns it.
func (p *page) shownOnce(id, previous string) string {
	p.t.Helper()
	p.await(`document.getElementById(%s).value !== %s`, id, previous)
	require.False(p.t, read[bool](p, `document.querySelector("dialog[open], :modal") !== null`), "a dialog is still open")
	p.awaitFocus(id)
	return read[string](p, `document.activeElement.value`)
}

func TestAnInvitedMemberDeploysAnAgentWithTheOneSecretSharedWithThem(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	shared, denied := site.Secret("Team key", apptest.Key), site.Secret("Payroll key", "sk-payroll-5521")
	admin := signedIn(t, site, site.URL, "/agents")
	admin.click("Installation")
	admin.click("Invite")
	admin.fill("Email", colleague)
	admin.choose("Role", "Member: can create Agents with shared Secrets")
	admin.click("Create invitation")
	link := admin.shownOnce("one-time-link", "")
	admin.do(chromedp.Reload())
	admin.seeIn("h1", colleague)
	admin.click("Secrets")
	admin.click("Team key")
	admin.click("Share")
	admin.fill("Who", colleague)
	admin.pressEnter()
	admin.seeIn("#holder-list", colleague)

	member := newPage(t)
	member.open(link)
	member.fill("Password", password)
	member.click("Join")
	member.startAgent()
	member.seeIn("#secret-"+denied.ID+"-label", "Not shared with you")
	member.fill("Agent name", "Triage")
	member.choose("Model", firstModel.Name)
	member.click("Team key")
	member.seeIn("#summary", "Nothing is missing")
	member.click("Payroll key")
	member.click("Type a key")
	require.Equal(t, []string{"secret", shared.ID, "on"}, read[[]string](member, `all("#credential :checked").map((e) => e.value)`))
	require.True(t, read[bool](member, `!field("API key") && control("Create new Secret").disabled`))
	member.click("Create Agent")
	member.deployAndOpenChat()
	member.chat("Hello", "You said")

	grants, err := db.All(t.Context(), site.DB, db.Column[string], `
		SELECT role_id || ' ' || scope_id FROM access_bindings WHERE subject_id = (SELECT principal_id FROM agents)`)
	require.NoError(t, err)
	sourceID, err := db.Get(t.Context(), site.DB, nil, db.Column[string], `SELECT id FROM credential_sources WHERE secret_id = ?`, shared.ID)
	require.NoError(t, err)
	require.Equal(t, []string{"role_agent_grant " + sourceID}, grants)
}

func TestEachNewKeyClosesItsDialogAndLeavesItEmpty(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/account")
	p.expectStatus(http.StatusUnprocessableEntity)
	var key string
	for _, name := range []string{"Laptop", "Nightly build"} {
		p.click("Create API key")
		p.await(`field("Key name")`)
		require.Empty(t, p.value("Key name"))
		p.click("Create key")
		p.see("The key was not created")
		require.True(t, read[bool](p, `document.querySelector("#problems").closest(":modal") !== null`), "the refusal is in a modal dialog")

		p.fill("Key name", name)
		p.pressEnter()
		key = p.shownOnce("issued-key", key)
		_, err := site.Accounts.KeyActor(t.Context(), key)
		require.NoError(t, err)
	}
}

func TestASecondLinkReplacesTheFirstAndBackLeadsToTheList(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/installation/people")
	p.click("Invite")
	p.fill("Email", colleague)
	p.pressEnter()
	first := p.shownOnce("one-time-link", "")
	require.Contains(t, read[string](p, `document.title`), colleague)

	p.click("New invitation link")
	p.shownOnce("one-time-link", first)
	read[bool](p, `(history.back(), true)`)
	p.seeIn("#results", colleague)
	p.click("Invite")
	p.await(`field("Email").value === ""`)
}
