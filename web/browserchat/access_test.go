package browserchat_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/naming"
	"berth/web/browserchat"
	"berth/web/webtest"
)

func TestAnAgentsOriginOpensOnlyToItsOwnTicketsCookiesAndPages(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	quill, wren := f.chattingAgent(t, "Quill"), f.chattingAgent(t, "Wren")

	t.Run("a ticket works once, at its own Agent, and is audited", func(t *testing.T) {
		console := f.inConsole(t, f.Admin)
		entrance := console.entrance(quill)
		console.at(f.BrowserOrigin(wren)).get(entrance).Expect(http.StatusUnauthorized)
		console.at(f.BrowserOrigin(quill)).get(entrance).Expect(http.StatusSeeOther)
		assert.Contains(t, console.at(f.BrowserOrigin(quill)).get(entrance).Expect(http.StatusUnauthorized).Body, "has been used")

		_, ticket, _ := strings.Cut(entrance, "=")
		assert.NotContains(t, f.Logs.String(), ticket)
		opened, err := db.All(t.Context(), f.DB, db.Column[string], `SELECT target_id FROM audit_events WHERE action = 'open-browser-chat'`)
		require.NoError(t, err)
		assert.Equal(t, []string{quill}, opened)
	})
	t.Run("the cookie is for one host, and opens nothing else", func(t *testing.T) {
		console := f.inConsole(t, f.Admin)
		inside := console.enter(quill)
		assert.Equal(t, "berth_browser_chat="+inside.cookie.Value+"; Path=/; HttpOnly; SameSite=Lax", inside.cookie.Raw)
		inside.get("/").Expect(http.StatusOK)
		inside.at(f.BrowserOrigin(wren)).get("/").Expect(http.StatusUnauthorized)
		inside.at(f.BrowserOrigin(naming.NewID("agt"))).get("/").Expect(http.StatusUnauthorized)

		inside.cookie.Name = console.cookie.Name
		inside.at(f.URL).get("/namespaces").Expect(http.StatusUnauthorized)
	})
	t.Run("the console's credentials count for nothing there", func(t *testing.T) {
		outside := f.inConsole(t, f.Admin).at(f.BrowserOrigin(quill))
		for _, path := range []string{"/", "/namespaces", "/console/sign-in", "/healthz"} {
			assert.Contains(t, outside.get(path, "X-Api-Key", f.APIKey(f.Admin)).Expect(http.StatusUnauthorized).Body, "Open browser chat from")
		}
		_, status := outside.dial("/", "Origin", outside.origin)
		assert.Equal(t, http.StatusUnauthorized, status)
	})
	t.Run("the console's paths are the Agent's there", func(t *testing.T) {
		inside := f.inConsole(t, f.Admin).enter(quill)
		for _, path := range []string{"/namespaces", "/console/agents", "/openapi.json"} {
			assert.Equal(t, path, receivedBy(t, inside.get(path)).URI)
		}
		inside.at(strings.Replace(inside.origin, "localhost", "example.com", 1)).get("/").Expect(http.StatusBadRequest)
	})
	t.Run("another origin's page cannot use the cookie", func(t *testing.T) {
		inside := f.inConsole(t, f.Admin).enter(quill)
		for _, origin := range []string{f.BrowserOrigin(wren), inside.origin + "1", f.URL, "null", ""} {
			_, status := inside.dial("/", "Origin", origin)
			assert.Equal(t, http.StatusForbidden, status, origin)
			inside.send(http.MethodPost, "/", "", "Origin", origin).Expect(http.StatusForbidden)
		}
		for _, use := range []string{"script", "iframe", "empty"} {
			inside.get("/", "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", use).Expect(http.StatusForbidden)
		}
		inside.get("/sw.js", "Service-Worker", "script").Expect(http.StatusForbidden)
	})
	t.Run("the Agent's page cannot post to the console or the API", func(t *testing.T) {
		console := f.inConsole(t, f.Admin)
		for _, path := range []string{"/console/agents/" + quill + "/stop", "/namespaces"} {
			for _, site := range []string{"same-site", "cross-site", ""} {
				refusal := console.send(http.MethodPost, path, "", "Origin", f.BrowserOrigin(quill), "Sec-Fetch-Site", site)
				assert.Contains(t, refusal.Expect(http.StatusForbidden).Body, "another site")
			}
		}
	})
}

func TestWhatIsOpenEndsWithTheRightToIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	id := f.chattingAgent(t, "Quill")
	for _, c := range []struct {
		name     string
		withdraw func(console visitor, bindingID string)
		status   int
	}{
		{"the Role is taken away", func(console visitor, bindingID string) {
			_, err := f.IAM.Revoke(t.Context(), f.Admin, access.Namespace(f.Namespace), bindingID)
			require.NoError(console.t, err)
		}, http.StatusForbidden},
		{"the person signs out", func(console visitor, _ string) {
			console.send(http.MethodPost, "/console/sign-out", "").Expect(http.StatusSeeOther)
		}, http.StatusUnauthorized},
		{"the Agent is stopped", func(visitor, string) { f.StopAgent(id) }, http.StatusConflict},
		{"browser chat is switched off", func(visitor, string) { f.SetBrowserChat(id, false) }, http.StatusConflict},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Nil(t, f.Deploy(id).Error)
			f.AwaitStatus(id, agent.Running)
			person := f.Enroll(f.Nobody(c.name))
			binding, err := f.IAM.Grant(t.Context(), f.Admin, access.Agent(f.Namespace, id), person.ID, access.Operator)
			require.NoError(t, err)
			console := f.inConsole(t, person)
			inside := console.enter(id)
			socket, _ := inside.connect("laptop")
			download := inside.open(http.MethodGet, "/endless", "")
			defer download.Body.Close()

			c.withdraw(console, binding.ID)

			_ = inside.awaitEnd(socket)
			<-f.gateway.hungUp
			_, err = io.ReadAll(download.Body)
			require.Error(t, err)
			require.NotErrorIs(t, err, context.DeadlineExceeded)
			inside.get("/").Expect(c.status)
			_, status := inside.dial("/", "Origin", inside.origin)
			assert.Equal(t, c.status, status)
		})
	}
}

func TestTheLinkIsOfferedOnlyWhenItWorks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	id := f.RunningAgent("Quill").ID
	expect := func(actor access.Actor, status int) {
		t.Helper()
		f.inConsole(t, actor).handOver(id).Expect(status)
		page := f.Browser(actor).Open("/agents/" + id)
		require.Equal(t, "Quill", page.Text("h1"))
		assert.Equal(t, status == http.StatusSeeOther, page.Text("#browser-chat") == "Open browser chat")
	}

	expect(f.Admin, http.StatusConflict)
	f.SetBrowserChat(id, true)
	expect(f.Admin, http.StatusConflict)
	require.Nil(t, f.Deploy(id).Error)
	f.AwaitStatus(id, agent.Running)
	expect(f.Admin, http.StatusSeeOther)
	expect(f.Actor("Vic", access.Viewer, access.Namespace(f.Namespace)), http.StatusForbidden)
	f.StopAgent(id)
	expect(f.Admin, http.StatusConflict)
}

func TestAnInstallationWithoutBrowserChatSaysHowToGetIt(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})

	page := site.Browser(site.Admin).Open("/agents/" + site.Agent("Quill").ID + "/browser-chat")

	assert.Equal(t, http.StatusConflict, page.Status)
	assert.Contains(t, page.Text("main"), "--browser-chat")
}

func TestBeneathADomainTheCookieIsSecureAndNoSiblingCanSetIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, browserchat.Origins("https", "agents.example.net:443"))
	id := f.chattingAgent(t, "Quill")

	inside := f.inConsole(t, f.Admin).enter(id)

	assert.Equal(t, "https://agt-"+strings.TrimPrefix(id, "agt_")+".agents.example.net", inside.origin)
	assert.Equal(t, "__Host-berth_browser_chat="+inside.cookie.Value+"; Path=/; HttpOnly; Secure; SameSite=Lax", inside.cookie.Raw)
	inside.connect("laptop")
	_, status := inside.dial("/", "Origin", strings.Replace(inside.origin, "https", "http", 1))
	assert.Equal(t, http.StatusForbidden, status)
	inside.cookie.Name = "berth_browser_chat"
	inside.get("/").Expect(http.StatusUnauthorized)
}
