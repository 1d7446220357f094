package browserchat_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/web/api/apitest"
)

// private is what a browser and the proxies on its way might add to a request.
var private = []string{
	"Cookie", "berth_session=secret", "Authorization", "Basic cHJveHk=", "X-Api-Key", "secret", "Forwarded", "for=192.0.2.7",
	"X-Forwarded-For", "192.0.2.7", "X-Forwarded-User", "olu", "X-Real-Ip", "192.0.2.7", "Tailscale-User-Login", "olu",
}

func receivedBy(t *testing.T, reply apitest.Reply) (got received) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(reply.Expect(http.StatusOK).Body), &got))
	return got
}

func TestWhatCrossesInARequestAndItsReply(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	id := f.chattingAgent(t, "Quill")
	enter := func(t *testing.T) visitor { return f.inConsole(t, f.Admin).enter(id) }

	t.Run("the Agent gets the request and its token, and nothing of the person", func(t *testing.T) {
		inside := enter(t)
		got := receivedBy(t, inside.send(http.MethodPost, "/a%2Fb?c=d;e", "hello", append(private, "Origin", inside.origin, "Accept", "text/plain")...))
		assert.Equal(t, []string{"POST", "/a%2Fb?c=d;e", "hello"}, []string{got.Method, got.URI, got.Body})
		assert.ElementsMatch(t, []string{"Accept", "Authorization", "Connection", "Content-Length", "User-Agent"}, slices.Collect(maps.Keys(got.Header)))
		assert.Equal(t, "Bearer [redacted]", got.Header.Get("Authorization"))
	})
	t.Run("the browser gets no Secret, and no header that reaches further", func(t *testing.T) {
		reply := enter(t).get("/")
		assert.Equal(t, "[redacted]", receivedBy(t, reply).Key)
		assert.Equal(t, "[redacted]", reply.Header.Get("Etag"))
		for _, name := range reachingHeaders {
			assert.Empty(t, reply.Header.Values(name), name)
		}
		assert.Equal(t, []string{"frame-ancestors 'self'", "default-src 'self'"}, reply.Header.Values("Content-Security-Policy"))
		assert.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
	})
	t.Run("a script loses only the token, and no shared cache keeps it", func(t *testing.T) {
		reply := enter(t).get("/assets/app.js")
		assert.Equal(t, "[redacted] "+apptest.Key, reply.Body)
		assert.Equal(t, "private, max-age=31536000, immutable", reply.Header.Get("Cache-Control"))
	})
	t.Run("a reply that is cut short does not look whole", func(t *testing.T) {
		response := enter(t).open(http.MethodGet, "/cut-short", "")
		defer response.Body.Close()
		_, err := io.ReadAll(response.Body)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	})
}

func TestWhatCrossesInASocket(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	id := f.chattingAgent(t, "Quill")
	enter := func(t *testing.T) visitor { return f.inConsole(t, f.Admin).enter(id) }

	t.Run("Berth signs in for the browser, which gets no credential", func(t *testing.T) {
		inside := enter(t)
		socket, hello := inside.connect("laptop", private...)
		assert.Equal(t, object{"role": "operator"}, hello.Payload.Auth)
		assert.ElementsMatch(t, []string{"Authorization", "Connection", "Origin", "Sec-Websocket-Key", "Sec-Websocket-Version", "Upgrade", "User-Agent"},
			slices.Collect(maps.Keys(hello.Payload.Header)))

		inside.write(socket, `"hello-ok"`+strings.Repeat(" ", 100<<10))
		assert.Equal(t, `"hello-ok"           [redacted] [redacted]`, inside.read(socket))

		inside.write(socket, sayRestart)
		var closed websocket.CloseError
		require.ErrorAs(t, inside.awaitEnd(socket), &closed)
		assert.Equal(t, websocket.CloseError{Code: websocket.StatusServiceRestart, Reason: "restarting [redacted]"}, closed)
	})
	t.Run("each browser stays one device", func(t *testing.T) {
		device := func(browser string) string {
			_, hello := enter(t).connect(browser)
			return hello.Payload.Device
		}
		laptop := device("laptop")
		assert.Equal(t, laptop, device("laptop"))
		assert.NotEqual(t, laptop, device("phone"))
	})
	t.Run("it opens only at the root, with a small connect request", func(t *testing.T) {
		inside := enter(t)
		_, status := inside.dial("/__openclaw__/worker", "Origin", inside.origin)
		assert.Equal(t, http.StatusNotFound, status)
		for _, first := range []string{`{"method":"config.get"}`, `null`, `{"method":"connect"}` + strings.Repeat(" ", 64<<10)} {
			socket, _ := inside.dial("/", "Origin", inside.origin)
			_ = socket.Write(t.Context(), websocket.MessageText, []byte(first)) // Berth may hang up midway.
			_ = inside.awaitEnd(socket)
		}
	})
	t.Run("a frame over the limit ends it, from either side", func(t *testing.T) {
		if testing.Short() {
			t.Skip("sends 50 MiB")
		}
		inside := enter(t)
		for _, frame := range [][]byte{[]byte(sayTooMuch), make([]byte, largestSize+1)} {
			socket, _ := inside.connect("laptop")
			_ = socket.Write(t.Context(), websocket.MessageText, frame) // Berth may hang up midway.
			_ = inside.awaitEnd(socket)
		}
	})
}
