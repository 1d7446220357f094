package providertest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/provider/providertest"
)

func ask(t *testing.T, url string, stream bool) (status int, body string) {
	t.Helper()
	return post(t, url, fmt.Sprintf(`{"model":"owl","stream":%t}`, stream))
}

func post(t *testing.T, url, sent string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(sent))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer sk-one")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(read)
}

func TestPlaysItsScriptInEachProtocolThenGreets(t *testing.T) {
	for path, marks := range map[string]struct{ toolCall, lastEvent, rateLimit string }{
		"/v1/chat/completions": {`"finish_reason":"tool_calls"`, "data: [DONE]", "rate_limit_exceeded"},
		"/v1/responses":        {`"type":"function_call"`, "event: response.completed", "rate_limit_exceeded"},
		"/v1/messages":         {`"stop_reason":"tool_use"`, "event: message_stop", "rate_limit_error"},
	} {
		t.Run(path, func(t *testing.T) {
			server := providertest.New(t, providertest.Options{})
			server.Script(providertest.ToolCall("demo__ping", `{}`), providertest.Text("Done"), providertest.Status(http.StatusTooManyRequests))

			_, body := ask(t, server.URL+path, true)
			assert.Contains(t, body, `"name":"demo__ping"`)
			assert.Contains(t, body, marks.toolCall)
			assert.Contains(t, body, marks.lastEvent)

			_, body = ask(t, server.URL+path, false)
			assert.Contains(t, body, `"Done"`)

			status, body := ask(t, server.URL+path, true)
			assert.Equal(t, http.StatusTooManyRequests, status)
			assert.Contains(t, body, marks.rateLimit)

			_, body = ask(t, server.URL+path, false)
			assert.Contains(t, body, providertest.Greeting)
		})
	}
}

func TestRefusedCallIsRecordedAndKeepsTheScript(t *testing.T) {
	server := providertest.New(t, providertest.Options{Key: "sk-two"})
	server.Script(providertest.Text("Kept"))

	status, _ := ask(t, server.URL+"/v1/responses", false)
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.Equal(t, []providertest.Request{
		{Path: "/v1/responses", Key: "sk-one", Model: "owl", Body: `{"model":"owl","stream":false}`},
	}, server.Requests())

	server.SetKey("sk-one")
	_, body := ask(t, server.URL+"/v1/responses", false)
	assert.Contains(t, body, `"Kept"`)
}

func TestHeldCallFinishesWhenReleased(t *testing.T) {
	server, hold := providertest.New(t, providertest.Options{}), providertest.Hang()
	server.Script(hold)
	go func() {
		<-hold.Arrived()
		hold.Release()
	}()

	_, body := ask(t, server.URL+"/v1/messages", false)

	assert.Contains(t, body, providertest.Greeting)
}

func TestReportsUsageWhereEachProtocolDoes(t *testing.T) {
	server := providertest.New(t, providertest.Options{})
	for _, each := range []struct{ path, request, input, output string }{
		{"/v1/chat/completions", `{}`, `"prompt_tokens":7`, `"completion_tokens":9`},
		{"/v1/chat/completions", `{"stream":true,"stream_options":{"include_usage":true}}`, `"prompt_tokens":7`, `"completion_tokens":9`},
		{"/v1/responses", `{}`, `"input_tokens":7`, `"output_tokens":9`},
		{"/v1/responses", `{"stream":true}`, `"input_tokens":7`, `"output_tokens":9`},
		{"/v1/messages", `{}`, `"input_tokens":7`, `"output_tokens":9`},
		{"/v1/messages", `{"stream":true}`, `"input_tokens":7`, `"output_tokens":9`},
	} {
		server.Script(providertest.Costing("Hi", 7, 9))

		_, body := post(t, server.URL+each.path, each.request)

		assert.Equal(t, 1, strings.Count(body, each.input), "%+v", each)
		assert.Equal(t, 1, strings.Count(body, each.output), "%+v", each)
	}

	_, body := ask(t, server.URL+"/v1/chat/completions", true)
	assert.NotContains(t, body, "prompt_tokens", "a stream has usage only on request")
}

func TestRepeatsTheKeyInAnError(t *testing.T) {
	server := providertest.New(t, providertest.Options{})
	for _, path := range []string{"/v1/responses", "/v1/messages"} {
		server.Script(providertest.RepeatKey(http.StatusBadRequest))

		status, body := ask(t, server.URL+path, true)

		assert.Equal(t, http.StatusBadRequest, status)
		assert.Contains(t, body, "sk-one")
	}
}

func TestFindsTheLatestToolOutputInEachProtocol(t *testing.T) {
	for body, output := range map[string]string{
		`{"messages":[{"role":"tool","content":"old"},{"role":"tool","content":"42"},{"role":"user","content":"Hi"}]}`: "42",
		`{"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"42"}]}]}]}`:    "42",
		`{"input":[{"type":"function_call_output","output":"42"},{"role":"assistant","content":null}]}`:                "42",
		`{"input":"Hi"}`: "",
	} {
		assert.Equal(t, output, providertest.Request{Body: body}.ToolOutput(), body)
	}
}
