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
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(fmt.Sprintf(`{"model":"owl","stream":%t}`, stream)))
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
