package codex_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/harness"
	"berth/internal/harness/codex"
)

// impostor sends what a real app-server cannot be made to. It agrees to
// everything, and answers the start of a turn with frames in which $ID stands
// for that request's ID.
type impostor struct {
	frames []string
	// interrupted and declined get the IDs of a stopped turn and a refused request.
	interrupted, declined chan string
}

func newImpostor(frames ...string) *impostor {
	return &impostor{frames, make(chan string, 1), make(chan string, 1)}
}

const (
	accepted  = `{"id":$ID,"result":{"turn":{"id":"t1"}}}`
	completed = `{"method":"turn/completed","params":{"turn":{"id":"t1","status":"completed","error":null}}}`
	hangUp    = "hang up"
)

func delta(text string) string {
	return `{"method":"item/agentMessage/delta","params":{"turnId":"t1","delta":"` + text + `"}}`
}

func itemFrame(phase, fields string) string {
	return `{"method":"item/` + phase + `","params":{"turnId":"t1","item":{` + fields + `}}}`
}

func (s *impostor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for {
		var request struct {
			ID, Error json.RawMessage
			Method    string
			Params    struct{ TurnID string }
		}
		if wsjson.Read(r.Context(), socket, &request) != nil {
			return
		}
		frames := []string{`{"id":$ID,"result":{}}`}
		switch {
		case request.Error != nil:
			s.declined <- string(request.ID)
			frames = []string{completed}
		case request.ID == nil:
			frames = nil
		case request.Method == "turn/start":
			frames = s.frames
		case request.Method == "turn/interrupt":
			s.interrupted <- request.Params.TurnID
		}
		for _, frame := range frames {
			frame = strings.Replace(frame, "$ID", string(request.ID), 1)
			if frame == hangUp || socket.Write(r.Context(), websocket.MessageText, []byte(frame)) != nil {
				return
			}
		}
	}
}

func converse(t *testing.T, appServer http.Handler) (transcript, error) {
	t.Helper()
	server := httptest.NewServer(appServer)
	defer server.Close()
	endpoint := harness.Endpoint{Dial: func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}}
	var seen transcript
	err := codex.New(nil).Converse(t.Context(), endpoint, harness.Turn{Session: "s", Message: "Hello"}, seen.record)
	return seen, err
}

func TestConverseEmitsTheWholeReplySoFar(t *testing.T) {
	server := newImpostor(
		delta("Lo"), // An event may overtake the answer to the request.
		accepted,
		`{"method":"turn/completed","params":{"turn":{"id":"another","status":"failed"}}}`,
		itemFrame("completed", `"type":"agentMessage","text":"Looking"`),
		delta("Broken"),
		itemFrame("started", `"type":"agentMessage"`),
		delta("Found"),
		completed,
	)

	seen, err := converse(t, server)

	require.NoError(t, err)
	assert.Equal(t, []string{"Lo", "Looking", "Looking\n\nBroken", "Looking\n\nFound"}, seen.replies)
	assert.Empty(t, server.interrupted)
}

func TestConverseDeclinesARequestEvenWithTheIDOfItsOwn(t *testing.T) {
	server := newImpostor(`{"id":$ID,"method":"item/tool/requestUserInput","params":{}}`, accepted)

	_, err := converse(t, server)

	require.NoError(t, err)
	assert.Len(t, server.declined, 1)
}

func TestConverseCutsAnEndlessReplyAndStopsTheTurn(t *testing.T) {
	long := delta(strings.Repeat("翻", 50_000))
	server := newImpostor(accepted, long, long)

	seen, err := converse(t, server)

	assertUnavailable(t, err, "too long")
	assert.InDelta(t, 256<<10, len(seen.reply()), utf8.UTFMax)
	assert.True(t, utf8.ValidString(seen.reply()))
	require.Len(t, server.interrupted, 1)
	assert.Equal(t, "t1", <-server.interrupted)
}

func TestConverseBoundsToolActivityAndLeavesNoneRunning(t *testing.T) {
	frames := []string{accepted}
	for i := range 600 {
		frames = append(frames, itemFrame("started", fmt.Sprintf(
			`"type":"commandExecution","id":"c%d","command":"/bin/sh -c 'a\n\u202eb %s'"`, i, strings.Repeat("c", 300))))
	}

	seen, err := converse(t, newImpostor(append(frames, completed)...))

	require.NoError(t, err)
	require.Len(t, seen.tools, 2*500)
	assert.Equal(t, harness.ToolCall{ID: "c0", Name: "exec", State: harness.ToolDone, Summary: "a b " + strings.Repeat("c", 196)}, seen.tools[500])
}

func TestConverseGivesUpOnAServerThatBreaksTheProtocol(t *testing.T) {
	for name, frames := range map[string][]string{
		"it hangs up":                 {accepted, delta("Hel"), hangUp},
		"a frame is not JSON":         {accepted, "<html>", completed},
		"an event has the wrong type": {accepted, itemFrame("started", `"type":7`), completed},
		"a frame is huge":             {accepted, delta(strings.Repeat("a", 9<<20)), completed},
		"it floods before answering":  append(strings.Fields(strings.Repeat("{} ", 2000)), accepted, completed),
	} {
		t.Run(name, func(t *testing.T) {
			server := newImpostor(frames...)

			_, err := converse(t, server)

			assertUnavailable(t, err, "lost contact")
			assert.Len(t, server.interrupted, 1)
		})
	}
}

func TestConverseExplainsAFailureWithoutTheAgentsWords(t *testing.T) {
	failed := func(class string) []string {
		return []string{accepted, `{"method":"turn/completed","params":{"turn":{"id":"t1","status":"failed",` +
			`"error":{"message":"` + modelKey + `","codexErrorInfo":` + class + `}}}}`}
	}
	for words, frames := range map[string][]string{
		"does not offer this model": failed(`"modelNotFound"`),
		"Start a new one":           failed(`"contextWindowExceeded"`),
		"having trouble":            failed(`{"httpConnectionFailed":{"httpStatusCode":503}}`),
		"Responses API":             failed(`{"httpConnectionFailed":{"httpStatusCode":404}}`),
		"Wait a moment":             failed(`"flexUnavailable"`),
		"rejected the request":      failed(`"badRequest"`),
		"Logs tab":                  failed(`[7]`),
		"did not accept":            {`{"id":$ID,"error":{"code":-32600,"message":"` + modelKey + `"}}`},
	} {
		_, err := converse(t, newImpostor(frames...))

		assertUnavailable(t, err, words)
		assert.NotContains(t, err.Error(), modelKey)
	}
}

func TestConverseFollowsNoRedirect(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/{$}", http.RedirectHandler("/elsewhere", http.StatusFound))
	routes.Handle("/elsewhere", newImpostor(accepted, completed))

	_, err := converse(t, routes)

	assertUnavailable(t, err, "lost contact")
}
