package echo_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/provider/echo"
)

const (
	stamp    = "[Tue 2026-03-03 09:41 UTC] "
	internal = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nRuntime details\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
	sender   = "Conversation info: ⟦openclaw:ctx⟧\n```json\n{\"sender\":\"ada\"}\n```\n\n"
	// What OpenClaw sends through Codex.
	senderLine = "[OpenClaw conversation info: sender={\"id\":\"gateway-client\"}]\n"
	history    = "OpenClaw assembled context for this turn:\nQuoted data.\n\n<conversation_context>\n[user]\nyo\n</conversation_context>\n\nCurrent user request:\n"
)

type object = map[string]any

func user(content any) object { return object{"role": "user", "content": content} }

func post(t *testing.T, path string, body any) *httptest.ResponseRecorder {
	t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(t, err)
	response := httptest.NewRecorder()
	echo.Handler().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(string(encoded))))
	return response
}

type completion struct {
	Choices []struct {
		Message, Delta struct{ Content string }
	}
}

func TestRepeatsOnlyWhatThePersonWroteLast(t *testing.T) {
	toolCall := object{"role": "assistant", "content": nil}
	picture := object{"type": "image_url", "image_url": object{"url": "data:,"}}
	for name, test := range map[string]struct {
		messages []object
		want     string
	}{
		"latest of several":       {[]object{user("one"), toolCall, user("two")}, "two"},
		"first of a session":      {[]object{user(stamp + "hi\n\nRuntime: agent=main | host=vm | channel=webchat"), user(internal)}, "hi"},
		"own words on runtimes":   {[]object{user("hi\n\nRuntime: 3 hours")}, "hi\n\nRuntime: 3 hours"},
		"context follows":         {[]object{user(stamp + "hi"), user(internal)}, "hi"},
		"context in one message":  {[]object{user(internal + "\n\n" + stamp + "hi")}, "hi"},
		"sender after the time":   {[]object{user(stamp + sender + "hi")}, "hi"},
		"sender before the time":  {[]object{user(sender + stamp + "hi")}, "hi"},
		"history paragraph":       {[]object{user("Chat history since last reply: ⟦openclaw:ctx⟧\nbo: yo\n\nhi")}, "hi"},
		"through Codex":           {[]object{user(senderLine + "hi")}, "hi"},
		"through Codex, later":    {[]object{user(senderLine + history + "two\n\nlines")}, "two\n\nlines"},
		"parts":                   {[]object{user([]object{{"type": "text", "text": stamp + "look"}, picture, {"type": "text", "text": "here"}})}, "look\nhere"},
		"picture without words":   {[]object{user("earlier"), user([]object{picture})}, ""},
		"own brackets and fences": {[]object{user(stamp + "[draft] a\n\n```json\n{}\n```")}, "[draft] a\n\n```json\n{}\n```"},
		"nothing from a person":   {[]object{{"role": "system", "content": "Be brief"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var answer completion
			require.NoError(t, json.Unmarshal(post(t, "/chat/completions", object{"messages": test.messages}).Body.Bytes(), &answer))
			assert.Equal(t, "You said: "+test.want, answer.Choices[0].Message.Content)
		})
	}
}

func TestStreamsWholeCharactersInSeveralChunks(t *testing.T) {
	response := post(t, "/chat/completions", object{"stream": true, "messages": []object{user("翻译助手 🦀🦀🦀")}})

	assert.Equal(t, "text/event-stream", response.Header().Get("Content-Type"))
	events, ended := strings.CutSuffix(response.Body.String(), "\n\ndata: [DONE]\n\n")
	require.True(t, ended)
	var pieces []string
	for event := range strings.SplitSeq(events, "\n\n") {
		var chunk completion
		require.NoError(t, json.Unmarshal([]byte(strings.TrimPrefix(event, "data: ")), &chunk))
		if text := chunk.Choices[0].Delta.Content; text != "" {
			pieces = append(pieces, text)
		}
	}
	assert.Greater(t, len(pieces), 1)
	assert.Equal(t, "You said: 翻译助手 🦀🦀🦀", strings.Join(pieces, ""))
}

func TestAnswersTheResponsesAPI(t *testing.T) {
	for _, input := range []any{"hi", []object{{"type": "reasoning"}, user([]object{{"type": "input_text", "text": "hi"}})}} {
		assert.Contains(t, post(t, "/responses", object{"input": input}).Body.String(), `"text":"You said: hi"`)
	}
}

func TestListsItsModel(t *testing.T) {
	assert.HTTPBodyContains(t, echo.Handler().ServeHTTP, http.MethodGet, "/models", nil, `"id":"echo"`)
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	assert.Equal(t, http.StatusBadRequest, post(t, "/chat/completions", object{"messages": []object{user(7)}}).Code)
	assert.Equal(t, http.StatusRequestEntityTooLarge, post(t, "/chat/completions", strings.Repeat("a", 9<<20)).Code)
}
