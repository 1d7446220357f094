package echo

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"berth/internal/provider/internal/wire"
)

// What OpenClaw adds to the messages of the role "user".
var (
	internalContext = regexp.MustCompile(`(?ms)^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>$.*?^<<<END_OPENCLAW_INTERNAL_CONTEXT>>>$`)
	// A marked heading, then either fenced JSON or the rest of the paragraph.
	inboundContext = regexp.MustCompile("(?m)^.*⟦openclaw:ctx⟧$(?:\n```json\n(?s:.*?)\n```$|(?:\n.+)*)")
	timestamp      = regexp.MustCompile(`^\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]]*\] *`)
	// A line of the system prompt, moved to the end of a session's first message.
	runtimeLine = regexp.MustCompile(`(?:^|\n+)Runtime: (?:name|agent)=.* \| .*$`)
	// In front of Codex: a line about the sender, and the conversation so far.
	senderLine = regexp.MustCompile(`^\[OpenClaw conversation info: .*\]\n`)
	history    = regexp.MustCompile(`(?s)^OpenClaw assembled context for this turn:\n.*\n</conversation_context>\n+Current user request:\n`)
)

// request holds a conversation in either protocol.
type request struct {
	wire.Options
	Messages []message `json:"messages"`
	Input    input     `json:"input"`
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// latestWords finds what the person wrote last. That is often not the last
// message, since the runtime follows it with context of its own.
func (r request) latestWords() string {
	for _, message := range slices.Backward(slices.Concat(r.Messages, r.Input)) {
		if message.Role != "user" {
			continue
		}
		text := strings.TrimSpace(internalContext.ReplaceAllString(string(message.Content), ""))
		if text != "" || message.Content == "" {
			return withoutEnvelope(text)
		}
	}
	return ""
}

// withoutEnvelope removes the time and the details of the sender, which come
// in either order, any quoted history, and the description of the runtime.
func withoutEnvelope(text string) string {
	text = history.ReplaceAllString(senderLine.ReplaceAllString(text, ""), "")
	text = strings.TrimSpace(inboundContext.ReplaceAllString(text, ""))
	text = timestamp.ReplaceAllString(text, "")
	return runtimeLine.ReplaceAllString(text, "")
}

// input is a list of messages, or a string that stands for one.
type input []message

func (in *input) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*in = input{{Role: "user", Content: content(text)}}
		return nil
	}
	return json.Unmarshal(data, (*[]message)(in))
}

// content is the text of a message, which is sent whole or in parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(c)) == nil {
		return nil
	}
	var parts []struct {
		Text string `json:"text"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var texts []string
	for _, part := range parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}
