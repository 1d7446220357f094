package gateway_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"berth/internal/app/apptest"
	"berth/internal/redact"
	"berth/internal/usage"
)

func send(w http.ResponseWriter, text string) {
	fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

// endless sends events, and then keeps the stream open until the gateway leaves.
func endless(events string, left chan<- struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header()["Content-Type"] = nil // As at ChatGPT.
		send(w, events)
		<-r.Context().Done()
		close(left)
	}
}

func TestAnEventIsPassedOnWhileTheProviderIsStillAnswering(t *testing.T) {
	t.Parallel()
	left := make(chan struct{})
	r := before(t, endless("data: {\"delta\":\"s\"}\n\n", left))

	response := r.Open(http.MethodPost, "/chat/completions", call(true))
	first, err := bufio.NewReader(response.Body).ReadString('\n')
	response.Body.Close()

	require.NoError(t, err)
	assert.Equal(t, "data: {\"delta\":\"s\"}\n", first)
	<-left
}

func TestACallIsCountedBeforeTheAgentHearsThatItIsOver(t *testing.T) {
	t.Parallel()
	for name, events := range map[string]string{
		"chat, with running totals": `data: {"usage":{"prompt_tokens":70,"completion_tokens":1}}` + "\n\n" +
			`data: {"usage":{"prompt_tokens":70,"completion_tokens":30}}` + "\n\ndata: [DONE]\n\n",
		"Responses, with CRLF": "event: response.incomplete\r\n" +
			`data:{"type":"response.incomplete","response":{"usage":{"input_tokens":70,"output_tokens":30}}}` + "\r\n\r\n",
		"Messages, with a cache": `data: {"message":{"usage":{"input_tokens":10,"cache_read_input_tokens":40,"cache_creation_input_tokens":20,"output_tokens":1}}}` + "\n\n" +
			`data: {"delta":{"text":"\"usage\":{\"output_tokens\":999}"}}` + "\n\n" +
			`data: {"usage":{"output_tokens":30}}` + "\n\n" + `data: {"type":"message_stop"}` + "\n\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := before(t, endless(events, make(chan struct{})))
			r.budget(r.scope(), 100)
			response := r.Open(http.MethodPost, "/responses", call(true))
			defer response.Body.Close()

			heard := make([]byte, len(events))
			_, err := io.ReadFull(response.Body, heard)

			require.NoError(t, err)
			assert.Equal(t, events, string(heard))
			require.Equal(t, usage.Tokens{Input: 70, Output: 30}, r.used())
			r.Post("/responses", call(true)).Expect(http.StatusTooManyRequests)
		})
	}
}

func TestAStreamThatBreaksOffReachesTheAgentBrokenAndCountsSoFar(t *testing.T) {
	t.Parallel()
	r := before(t, func(w http.ResponseWriter, _ *http.Request) {
		send(w, `data: {"message":{"usage":{"input_tokens":70,"output_tokens":1}}}`+"\n\n")
		panic(http.ErrAbortHandler)
	})
	response := r.Open(http.MethodPost, "/responses", call(true))
	defer response.Body.Close()

	_, err := io.ReadAll(response.Body)

	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, usage.Tokens{Input: 70, Output: 1}, r.used())
	assert.NotContains(t, r.site.Logs.String(), "panic")
}

func TestAProviderThatRefusesStreamOptionsIsAskedAgainWithoutThem(t *testing.T) {
	t.Parallel()
	const refusal = `{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body","%s"]}]}}`
	var calls atomic.Int32
	r := before(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		body, _ := io.ReadAll(r.Body)
		for _, unknown := range []string{"logit_bias", "stream_options"} {
			if gjson.GetBytes(body, unknown).Exists() {
				http.Error(w, fmt.Sprintf(refusal, unknown), http.StatusUnprocessableEntity)
				return
			}
		}
		send(w, `data: {"usage":{"prompt_tokens":70,"completion_tokens":30}}`+"\n\ndata: [DONE]\n\n")
	})

	r.Post("/chat/completions", call(true)).Expect(http.StatusOK)
	other := r.Post("/chat/completions", `{"stream":true,"logit_bias":{}}`).Expect(http.StatusUnprocessableEntity)

	assert.Equal(t, usage.Tokens{Input: 70, Output: 30}, r.used())
	assert.JSONEq(t, fmt.Sprintf(refusal, "logit_bias"), other.Body)
	assert.EqualValues(t, 3, calls.Load(), "no other refusal is tried again")
}

func TestAWholeReplyIsCountedHoweverItIsLaidOut(t *testing.T) {
	t.Parallel()
	r := before(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		send(w, "\n\n{\n  \"choices\": [],\n")
		send(w, "  \"usage\": {\n    \"prompt_tokens\": 7,\n    \"completion_tokens\": -3\n  }\n}\n")
	})

	r.Post("/chat/completions", call(false)).Expect(http.StatusOK)
	r.Post("/chat/completions", call(true)).Expect(http.StatusOK)

	assert.Equal(t, usage.Tokens{Input: 14}, r.used(), "also where a stream was asked for")
}

func TestAKeyThatTheProviderRepeatsIsMasked(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"in a header and an error": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Www-Authenticate", apptest.Key)
			http.Error(w, "Incorrect key "+apptest.Key, http.StatusUnauthorized)
		},
		"across two writes": func(w http.ResponseWriter, _ *http.Request) {
			send(w, "data: "+apptest.Key[:5])
			send(w, apptest.Key[5:]+"\n\n")
		},
		"compressed": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			compressor := gzip.NewWriter(w)
			fmt.Fprint(compressor, apptest.Key)
			compressor.Close()
		},
		"in a trailer": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Trailer", "Key")
			send(w, apptest.Key)
			w.Header().Set("Key", apptest.Key)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			response := before(t, handler).Open(http.MethodPost, "/responses", call(true))
			defer response.Body.Close()

			body, err := io.ReadAll(response.Body)

			require.NoError(t, err)
			assert.Contains(t, string(body), redact.Mask)
			assert.NotContains(t, fmt.Sprint(response.Header, string(body), response.Trailer), apptest.Key)
		})
	}
}

func TestWhatCannotBePassedOnSafelyBecomesABadGateway(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]http.HandlerFunc{
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/moved?key="+apptest.Key, http.StatusTemporaryRedirect)
		},
		"compressed": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "br")
			send(w, apptest.Key)
		},
		"could not connect": func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintln(conn, apptest.Key)
			conn.Close()
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			r := before(t, func(w http.ResponseWriter, r *http.Request) {
				calls.Add(1)
				handler(w, r)
			})

			reply := r.Post("/responses", call(false)).Expect(http.StatusBadGateway)

			assert.Contains(t, reply.Text("error.message"), want)
			assert.NotContains(t, fmt.Sprint(reply.Header, reply.Body, r.site.Logs), apptest.Key)
			assert.EqualValues(t, 1, calls.Load())
		})
	}
}
