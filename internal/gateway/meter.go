package gateway

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"berth/internal/fault"
	"berth/internal/usage"
)

// maxCount is beyond any real call, and keeps a provider's nonsense from overflowing a sum.
const maxCount = 1 << 32

// streamOptions is the field of a chat call that asks for its usage.
const streamOptions = "stream_options"

var (
	// usagePaths lead to the usage in a whole reply or a chat chunk, and in the
	// events of Responses and of Messages.
	usagePaths = []string{"usage", "response.usage", "message.usage"}
	lastEvents = []string{"response.completed", "response.incomplete", "response.failed", "message_stop"}
)

// askForUsage makes streamed chat report its usage. It refuses a body in which a
// provider could read another answer to whether it streams than Berth does.
func askForUsage(body []byte) ([]byte, error) {
	seen, isClear := map[string]bool{}, true
	gjson.ParseBytes(body).ForEach(func(key, _ gjson.Result) bool {
		if strings.EqualFold(key.Str, "stream") || strings.EqualFold(key.Str, streamOptions) {
			isClear = !seen[key.Str] && (key.Str == "stream" || key.Str == streamOptions)
			seen[key.Str] = true
		}
		return isClear
	})
	if !isClear {
		return nil, fault.Invalid("", "Write stream and stream_options once each, in lower case")
	}
	if !gjson.GetBytes(body, "stream").Bool() {
		return body, nil
	}
	return sjson.SetRawBytes(body, streamOptions, []byte(`{"include_usage":true}`))
}

// meter reads the provider's own count from the reply to one model call.
type meter struct {
	record func(usage.Tokens)

	// A stream repeats its running totals, so the highest is the count.
	seen, recorded usage.Tokens
}

func (m *meter) readWhole(reply string) {
	m.count(reply)
	m.settle()
}

// readLines takes whole lines of a stream. It settles before the Agent can learn
// that the call is over, so the next call meets the new total.
func (m *meter) readLines(piece string) {
	for line := range strings.Lines(piece) {
		data, isData := strings.CutPrefix(line, "data:")
		if !isData {
			continue
		}
		m.count(data)
		if strings.TrimSpace(data) == "[DONE]" || slices.Contains(lastEvents, gjson.Get(data, "type").Str) {
			m.settle()
		}
	}
}

func (m *meter) count(document string) {
	if !strings.Contains(document, `"usage"`) {
		return
	}
	for _, path := range usagePaths {
		fields := gjson.Get(document, path)
		field := func(name string) int64 { return min(max(fields.Get(name).Int(), 0), maxCount) }
		// OpenAI's input includes what was cached, and Anthropic's does not.
		input := field("input_tokens") + field("cache_creation_input_tokens") + field("cache_read_input_tokens")
		m.seen.Input = max(m.seen.Input, input, field("prompt_tokens"))
		m.seen.Output = max(m.seen.Output, field("output_tokens"), field("completion_tokens"))
	}
}

// settle records what has been seen since it last did.
func (m *meter) settle() {
	if m.seen != m.recorded {
		m.record(usage.Tokens{Input: m.seen.Input - m.recorded.Input, Output: m.seen.Output - m.recorded.Output})
		m.recorded = m.seen
	}
}
