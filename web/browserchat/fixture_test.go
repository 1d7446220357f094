package browserchat_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// fixture is a Berth with browser chat. Its client reaches it under any host name.
type fixture struct {
	*webtest.Site
	gateway *gateway
	client  *http.Client
}

func newFixture(t *testing.T, origins func(agentID string) string) fixture {
	t.Helper()
	g := newGateway(t)
	site := webtest.New(t, webtest.Options{BrowserChat: origins == nil, Options: apptest.Options{
		WithoutSchema: true, BrowserOrigin: origins,
		Adjust: func(parts *app.Parts) { g.Driver, parts.Driver = parts.Driver, g },
	}})
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(site.URL, "http://"))
	}
	return fixture{site, g, &http.Client{
		// For https it plays the proxy in front of Berth, too.
		Transport:     &http.Transport{DialContext: dial, DialTLSContext: dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// chattingAgent deploys an Agent with browser chat, and returns its ID.
func (f fixture) chattingAgent(t *testing.T, name string) string {
	t.Helper()
	id := f.Agent(name).ID
	f.SetBrowserChat(id, true)
	require.Nil(t, f.Deploy(id).Error)
	return f.AwaitStatus(id, agent.Running).ID
}

// visitor is a browser with one cookie, on pages of one origin.
type visitor struct {
	fixture
	t      *testing.T
	origin string
	cookie *http.Cookie
}

func (f fixture) inConsole(t *testing.T, actor access.Actor) visitor {
	return visitor{f, t, f.URL, f.SessionCookie(actor)}
}

func (v visitor) at(origin string) visitor {
	v.origin = origin
	return v
}

// handOver follows the console's link, up to the redirect.
func (v visitor) handOver(agentID string) apitest.Reply {
	return v.get("/console/agents/" + agentID + "/browser-chat?namespace=" + v.Namespace)
}

// entrance returns a path, with a new ticket, on the Agent's origin.
func (v visitor) entrance(agentID string) string {
	v.t.Helper()
	path, found := strings.CutPrefix(v.handOver(agentID).Expect(http.StatusSeeOther).Header.Get("Location"), v.BrowserOrigin(agentID))
	require.True(v.t, found, path)
	return path
}

// enter goes from the console to the Agent's origin.
func (v visitor) enter(agentID string) visitor {
	v.t.Helper()
	inside := visitor{v.fixture, v.t, v.BrowserOrigin(agentID), nil}
	reply := inside.get(v.entrance(agentID), "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").Expect(http.StatusSeeOther)
	require.Equal(v.t, "/", reply.Header.Get("Location"))
	var err error
	inside.cookie, err = http.ParseSetCookie(reply.Header.Get("Set-Cookie"))
	require.NoError(v.t, err)
	return inside
}

func (v visitor) header(pairs ...string) http.Header {
	header := http.Header{}
	if v.cookie != nil {
		header.Set("Cookie", v.cookie.Name+"="+v.cookie.Value)
	}
	for i := 0; i < len(pairs); i += 2 {
		header.Add(pairs[i], pairs[i+1])
	}
	return header
}

func (v visitor) open(method, path, body string, header ...string) *http.Response {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.patiently(), method, v.origin+path, strings.NewReader(body))
	require.NoError(v.t, err)
	request.Header = v.header(header...)
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	return response
}

func (v visitor) send(method, path, body string, header ...string) apitest.Reply {
	v.t.Helper()
	response := v.open(method, path, body, header...)
	defer response.Body.Close()
	return apitest.Read(v.t, response)
}

func (v visitor) get(path string, header ...string) apitest.Reply {
	v.t.Helper()
	return v.send(http.MethodGet, path, "", header...)
}

// patiently only turns a hang into a failure.
func (v visitor) patiently() context.Context {
	ctx, cancel := context.WithTimeout(v.t.Context(), time.Minute)
	v.t.Cleanup(cancel)
	return ctx
}

// dial opens a socket and reads the challenge. If it is refused, there is only the status.
func (v visitor) dial(path string, header ...string) (*websocket.Conn, int) {
	v.t.Helper()
	socket, response, err := websocket.Dial(v.patiently(), v.origin+path, &websocket.DialOptions{HTTPClient: v.client, HTTPHeader: v.header(header...)}) //nolint:bodyclose // Dial closes it.
	require.NotNil(v.t, response, err)
	if err == nil {
		v.t.Cleanup(func() { _ = socket.CloseNow() })
		socket.SetReadLimit(-1)
		require.Contains(v.t, v.read(socket), nonce)
	}
	return socket, response.StatusCode
}

// connect shakes hands as the Control UI does in the browser that has the given device.
func (v visitor) connect(device string, header ...string) (socket *websocket.Conn, hello greeting) {
	v.t.Helper()
	socket, status := v.dial("/", append(header, "Origin", v.origin)...)
	require.Equal(v.t, http.StatusSwitchingProtocols, status)
	v.write(socket, fmt.Sprintf(`{"type":"req","id":"1","method":"connect","params":{"role":"node","scopes":["operator.admin","operator.read"],
		"client":{"id":"openclaw-control-ui","mode":"webchat"},"auth":{"password":"left over"},"device":{"id":%q}}}`, device))
	require.NoError(v.t, wsjson.Read(v.patiently(), socket, &hello))
	require.True(v.t, hello.OK, "the gateway did not accept Berth's signature")
	return socket, hello
}

func (v visitor) write(socket *websocket.Conn, frame string) {
	v.t.Helper()
	require.NoError(v.t, socket.Write(v.patiently(), websocket.MessageText, []byte(frame)))
}

func (v visitor) read(socket *websocket.Conn) string {
	v.t.Helper()
	_, frame, err := socket.Read(v.patiently())
	require.NoError(v.t, err)
	return string(frame)
}

// awaitEnd returns how Berth closed the socket.
func (v visitor) awaitEnd(socket *websocket.Conn) error {
	v.t.Helper()
	ctx := v.patiently()
	_, _, err := socket.Read(ctx)
	require.Error(v.t, err, "a frame came instead")
	require.NoError(v.t, ctx.Err(), "the socket stayed open")
	return err
}
