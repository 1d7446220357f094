package openclaw_test

import (
	"context"
	"errors"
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

	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/harness/openclaw"
)

// impostor sends what a real gateway cannot be made to: it accepts a message,
// then plays frames in which $RUN stands for the run's ID.
type impostor struct {
	frames  []string
	aborted chan string
}

const accepted = `{"type":"res","id":"chat.send","ok":true}`

func chatFrame(fields string) string {
	return `{"type":"event","event":"chat","payload":{"runId":"$RUN",` + fields + `}}`
}

func deltaFrame(text string) string {
	return chatFrame(`"state":"delta","deltaText":"` + text + `"`)
}

func toolFrame(data string) string {
	return `{"type":"event","event":"agent","payload":{"runId":"$RUN","stream":"tool","data":` + data + `}}`
}

var finalFrame = chatFrame(`"state":"final"`)

func (g *impostor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	// A failed write means that Berth has hung up, which the next read reports.
	write := func(frame string) { _ = socket.Write(r.Context(), websocket.MessageText, []byte(frame)) }

	write(`{"type":"event","event":"connect.challenge"}`)
	for {
		var request struct {
			ID, Method string
			Params     struct{ IdempotencyKey, RunID string }
		}
		if wsjson.Read(r.Context(), socket, &request) != nil {
			return
		}
		switch request.Method {
		case "chat.send":
			for _, frame := range g.frames {
				write(strings.ReplaceAll(frame, "$RUN", request.Params.IdempotencyKey))
			}
			return
		case "chat.abort":
			g.aborted <- request.Params.RunID
		}
		write(`{"type":"res","id":"` + request.ID + `","ok":true}`)
	}
}

// converse runs a turn against an impostor, and says whether Berth aborted it.
func converse(t *testing.T, frames ...string) (seen transcript, aborted bool, err error) {
	t.Helper()
	gateway := &impostor{frames: frames, aborted: make(chan string, 1)}
	seen, err = converseWith(t, gateway)
	return seen, len(gateway.aborted) > 0, err
}

func converseWith(t *testing.T, gateway http.Handler) (transcript, error) {
	t.Helper()
	server := httptest.NewServer(gateway)
	defer server.Close()
	endpoint := harness.Endpoint{Dial: func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}}
	var seen transcript
	err := openclaw.New(nil).Converse(t.Context(), endpoint, harness.Turn{Session: "s", Message: "Hello"}, seen.record)
	return seen, err
}

func assertUnavailable(t *testing.T, err error, words string) {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, fault.DependencyUnavailable, fault.From(err).Code)
	assert.Contains(t, fault.From(err).Message, words)
}

func TestConverseEmitsTheWholeReplySoFar(t *testing.T) {
	seen, aborted, err := converse(t,
		deltaFrame("Hel"), // An event may overtake the answer to the request.
		accepted,
		`{"type":"event","event":"tick","payload":7}`,
		`{"type":"event","event":"chat","payload":{"runId":"another","state":"error"}}`,
		deltaFrame("lo"),
		chatFrame(`"state":"delta","replace":true,"deltaText":"Hi"`),
		chatFrame(`"state":"final","message":{"content":[{"type":"thinking","text":"Hm"},{"type":"text","text":"Hi!"}]}`),
	)

	require.NoError(t, err)
	assert.Equal(t, []string{"Hel", "Hello", "Hi", "Hi!"}, seen.replies)
	assert.False(t, aborted)
}

func TestConverseCutsAnEndlessReplyAndStopsTheTurn(t *testing.T) {
	long := deltaFrame(strings.Repeat("翻", 50_000))

	seen, aborted, err := converse(t, accepted, long, long, long)

	assertUnavailable(t, err, "too long")
	assert.InDelta(t, 256<<10, len(seen.reply()), utf8.UTFMax)
	assert.True(t, utf8.ValidString(seen.reply()))
	assert.True(t, aborted)
}

func TestConverseBoundsToolActivity(t *testing.T) {
	frames := []string{accepted}
	for i := range 600 {
		frames = append(frames, toolFrame(fmt.Sprintf(
			`{"phase":"start","toolCallId":"c%d","name":"exec","args":{"command":"a\n\u202eb %s"}}`, i, strings.Repeat("c", 300))))
	}

	seen, _, err := converse(t, append(frames, finalFrame)...)

	require.NoError(t, err)
	require.Len(t, seen.tools, 500)
	assert.Equal(t, "a b "+strings.Repeat("c", 196), seen.tools[0].Summary)
}

func TestConverseGivesUpOnAGatewayThatBreaksTheProtocol(t *testing.T) {
	for name, frames := range map[string][]string{
		"it hangs up":                 {accepted, deltaFrame("Hel")},
		"a frame is not JSON":         {accepted, "<html>", finalFrame},
		"an event has the wrong type": {accepted, chatFrame(`"state":7`), finalFrame},
		"a frame is huge":             {accepted, deltaFrame(strings.Repeat("a", 9<<20)), finalFrame},
		"it floods before answering":  append(strings.Fields(strings.Repeat("{} ", 2000)), accepted, finalFrame),
	} {
		t.Run(name, func(t *testing.T) {
			_, aborted, err := converse(t, frames...)

			assertUnavailable(t, err, "lost contact")
			assert.True(t, aborted)
		})
	}
}

func TestConverseExplainsAFailureWithoutTheAgentsWords(t *testing.T) {
	for fields, words := range map[string]string{
		`"state":"error","errorDetail":{"failoverReason":"model_not_found"}`:                "does not offer this model",
		`"state":"error","errorDetail":{"failoverReason":"empty_response"}`:                 "an empty answer",
		`"state":"error","errorKind":"rate_limit"`:                                          "limiting requests",
		`"state":"error","errorKind":"context_length","errorDetail":{"failoverReason":"?"}`: "Start a new one",
		`"state":"error"`:   "Logs tab",
		`"state":"aborted"`: "stopped before it finished",
	} {
		_, aborted, err := converse(t, accepted, chatFrame(fields+`,"errorMessage":"`+modelKey+`"`))

		assertUnavailable(t, err, words)
		assert.NotContains(t, err.Error(), modelKey)
		assert.False(t, aborted)
	}
}

func TestConverseFollowsNoRedirect(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/{$}", http.RedirectHandler("/elsewhere", http.StatusFound))
	routes.Handle("/elsewhere", &impostor{frames: []string{accepted, finalFrame}})

	_, err := converseWith(t, routes)

	assertUnavailable(t, err, "lost contact")
}

func TestConverseReportsAnAgentThatCannotBeDialed(t *testing.T) {
	stopped := errors.New("not running")
	endpoint := harness.Endpoint{Dial: func(context.Context) (net.Conn, error) { return nil, stopped }}

	err := openclaw.New(nil).Converse(t.Context(), endpoint, harness.Turn{}, nil)

	assertUnavailable(t, err, "Check that it is running")
	assert.ErrorIs(t, err, stopped)
}
