//go:build full

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/harness"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/provider/providertest"
	"berth/web/webtest"
)

func TestRealOpenClawsControlUIWorksThroughBerthForAnOperatorAlone(t *testing.T) {
	site := webtest.New(t, webtest.Options{BrowserChat: true, Options: apptest.Options{
		Adjust: func(parts *app.Parts) { parts.Harness = openclawtest.Installed(t) },
	}})
	id := site.Agent("Quill").ID
	site.SetBrowserChat(id, true)
	require.Nil(t, site.Deploy(id).Error)
	gateway, _, err := site.Deployments.Reach(t.Context(), site.AwaitStatus(id, agent.Running))
	require.NoError(t, err)
	operator := site.Enroll(site.Actor("Olu", access.Viewer, access.Namespace(site.Namespace)))
	binding, err := site.IAM.Grant(t.Context(), site.Admin, access.Agent(site.Namespace, id), operator.ID, access.Operator)
	require.NoError(t, err)

	p := newPage(t)
	p.expectLogged("when fetching the script") // The service worker, which Berth refuses.
	p.expectStatus(http.StatusNotFound)        // OpenClaw looks for avatars that nobody has set.
	frames := &apptest.Logs{}
	require.NoError(t, chromedp.Listen(p.ctx, func(event any) {
		if received, ok := event.(*network.EventWebSocketFrameReceived); ok {
			fmt.Fprintf(frames, "%s\n", received.Response.PayloadData)
		}
	}))
	p.setCookie(site.URL, site.SessionCookie(operator))
	p.open(site.URL + "/console/agents/" + id + "?namespace=" + site.Namespace)
	link := read[string](p, `control("Open browser chat").href`)

	p.open(link)
	require.True(t, strings.HasPrefix(p.url(), site.BrowserOrigin(id)+"/"), p.url())
	site.Provider.Script(providertest.ToolCall("exec", `{"command":"printenv OPENCLAW_GATEWAY_TOKEN AGENT_MODEL_KEY"}`),
		providertest.Text("I keep it under "+gateway.Token+" lock"))
	p.see("What can you do?")
	p.fill("Chat composer", "Who keeps the ledger?")
	p.pressEnter()
	p.see("I keep it under [redacted] lock")
	p.open(site.BrowserOrigin(id) + "/settings/advanced")
	p.see("Cache Trace")

	settings := read[string](p, `((request) => (request.open("GET", "/control-ui-config.json", false), request.send(), request.status + request.responseText))(new XMLHttpRequest())`)
	require.True(t, strings.HasPrefix(settings, "200{"), settings)
	seen := frames.String() + settings + read[string](p, `JSON.stringify([localStorage, sessionStorage, document.cookie])`)
	require.Contains(t, seen, "I keep it under")
	for _, credential := range []string{gateway.Token, apptest.Key, `"deviceToken":"`} {
		require.NotContains(t, seen, credential)
	}
	require.Empty(t, read[string](p, `(document.cookie = "wide=1; Domain=localhost", document.cookie)`))
	requireProxyHeadersOpenNothing(t, gateway)

	p.expectStatus(http.StatusForbidden)
	p.expectLogged("WebSocket connection to")
	const cutOff = `/reconnecting|offline/i.test(document.body.innerText)`
	p.await("!" + cutOff)
	_, err = site.IAM.Revoke(t.Context(), site.Admin, access.Namespace(site.Namespace), binding.ID)
	require.NoError(t, err)
	p.await(cutOff)
	p.open(site.BrowserOrigin(id))
	p.see("can give it to you")
	p.open(link)
	p.see("You do not have access")
}

// requireProxyHeadersOpenNothing goes to the gateway's port, as another Agent on the machine could.
func requireProxyHeadersOpenNothing(t *testing.T, gateway harness.Endpoint) {
	t.Helper()
	conn, err := gateway.Dial(t.Context())
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	address := "http://" + conn.RemoteAddr().String()

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/control-ui-config.json", nil)
	require.NoError(t, err)
	request.Header = http.Header{"X-Forwarded-User": {"olu"}, "X-Forwarded-For": {"192.0.2.7"}}
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	require.Equal(t, http.StatusForbidden, reply.StatusCode)

	// The same headers as Berth's, but for the token.
	socket, _, err := websocket.Dial(t.Context(), address, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"http://127.0.0.1"}}}) //nolint:bodyclose // Dial closes it.
	require.NoError(t, err)
	defer func() { _ = socket.CloseNow() }()
	var answer struct{ Error struct{ Message string } }
	require.NoError(t, wsjson.Read(t.Context(), socket, &answer))
	require.NoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(`{"type":"req","id":"1","method":"connect","params":{
		"minProtocol":4,"maxProtocol":4,"role":"operator","client":{"id":"gateway-client","mode":"backend","version":"0","platform":"linux"}}}`)))
	require.NoError(t, wsjson.Read(t.Context(), socket, &answer))
	require.Regexp(t, "unauthorized|device identity required", answer.Error.Message)
}
