package gateway

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"berth/internal/redact"
	"berth/internal/usage"
)

const fuzzedKey = "sk-fuzzed-41"

// relay returns what the Agent gets of a provider's reply, and what is counted.
func relay(t *testing.T, body io.Reader) (passed string, counted usage.Tokens) {
	t.Helper()
	watcher := &reply{meter: &meter{record: func(more usage.Tokens) {
		require.GreaterOrEqual(t, min(more.Input, more.Output), int64(0))
		counted.Input, counted.Output = counted.Input+more.Input, counted.Output+more.Output
	}}}
	response := &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(body),
		Request: &http.Request{Header: http.Header{"Authorization": {"Bearer " + fuzzedKey}}},
	}
	require.NoError(t, watcher.watch(response))
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	watcher.meter.settle()
	return string(text), counted
}

func FuzzAReplyIsMaskedAndCountedHoweverItArrives(f *testing.F) {
	f.Add(`{"usage": {"prompt_tokens": 3, "completion_tokens": 5}, "echo": "` + fuzzedKey + `"}`)
	f.Add("data: {\"choices\":[]}\n\ndata: {\"usage\":{\"prompt_tokens\":3,\"completion_tokens\":-5}}\n\ndata: [DONE]\n\n")
	f.Add("event: message_start\r\ndata: {\"message\":{\"usage\":{\"input_tokens\":1e99}}}\r\n\r\n: " + fuzzedKey)
	f.Add("\n\n{\n\n\"usage\": {\"input_tokens\": 2}}")
	f.Add("data: {}\n{\"usage\": {\"input_tokens\": 2}}\n")
	f.Fuzz(func(t *testing.T, body string) {
		passed, counted := relay(t, strings.NewReader(body))
		passedSlowly, countedSlowly := relay(t, iotest.OneByteReader(strings.NewReader(body)))

		require.Equal(t, redact.New(fuzzedKey).String(body), passed)
		require.Equal(t, passed, passedSlowly)
		require.Equal(t, counted, countedSlowly)
	})
}

func TestAStrayObjectInAStreamHidesNoUsage(t *testing.T) {
	_, counted := relay(t, strings.NewReader("data: {}\n\n{}\n\ndata: {\"usage\": {\"input_tokens\": 2}}\n\n"))

	require.Equal(t, usage.Tokens{Input: 2}, counted)
}

func FuzzAStreamedCallCannotAvoidBeingCounted(f *testing.F) {
	for _, body := range []string{
		`{"stream": true}`, `{"stream": false, "stream": true}`, `{"STREAM": true}`, `{"str\u0065am": true}`,
		`{"stream": true, "stream_options": {"include_usage": false}}`, `{"stream": true, "stream_option\u0073": null}`,
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		// As a provider might read it: the last of a repeated key, in any case.
		type call struct {
			Stream  bool
			Options struct {
				IncludeUsage bool `json:"include_usage"`
			} `json:"stream_options"`
		}
		var asked, sent call
		if json.Unmarshal(body, &asked) != nil {
			return
		}
		forwarded, err := askForUsage(body)
		if err != nil {
			return
		}
		require.NoError(t, json.Unmarshal(forwarded, &sent))
		require.Equal(t, asked.Stream, sent.Stream)
		require.True(t, !sent.Stream || sent.Options.IncludeUsage, "%s", forwarded)
	})
}
