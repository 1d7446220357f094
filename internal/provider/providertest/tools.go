package providertest

import (
	"encoding/json"
	"slices"
	"strings"

	"berth/internal/provider/internal/wire"
)

// Shell asks the caller to run command with its own shell tool, be it Codex
// or OpenClaw. The next request's [Request.ToolOutput] is what that printed.
func Shell(command string) Reply {
	quoted, _ := json.Marshal(command)
	return replyFunc(func(c call) {
		calling(shellCall(c.asked.Body, string(quoted))).play(c)
	})
}

// shellCall goes by the tools that a request offers.
func shellCall(request, quotedCommand string) wire.Call {
	switch {
	case strings.Contains(request, `"type":"custom","name":"exec"`):
		// Codex has its newer models call every tool from JavaScript.
		return wire.Call{Name: "exec", Custom: true, Arguments: `text((await tools.exec_command({cmd:` + quotedCommand + `})).output)`}
	case strings.Contains(request, `"name":"exec_command"`):
		return wire.Call{Name: "exec_command", Arguments: `{"cmd":` + quotedCommand + `}`}
	default:
		return wire.Call{Name: "exec", Arguments: `{"command":` + quotedCommand + `}`}
	}
}

// part is a message, an input item or a block of content, in any protocol.
type part struct {
	Type, Role, Text string
	Content, Output  parts
}

// parts also stands for plain text, which the protocols allow in its place.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*p = parts{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(p))
}

// ToolOutput is the text of the latest tool result in the request, if any,
// with whatever the runtime wraps around it.
func (r Request) ToolOutput() string {
	var body struct{ Messages, Input parts }
	_ = json.Unmarshal([]byte(r.Body), &body) // What is not a conversation has no result.
	return slices.Concat(body.Messages, body.Input).latestResult().text()
}

func (p parts) latestResult() parts {
	for _, each := range slices.Backward(p) {
		if each.Role == "tool" || each.Type == "tool_result" || strings.HasSuffix(each.Type, "_call_output") {
			return append(parts{}, slices.Concat(each.Content, each.Output)...)
		}
		if nested := each.Content.latestResult(); nested != nil {
			return nested
		}
	}
	return nil
}

func (p parts) text() string {
	var text strings.Builder
	for _, each := range p {
		text.WriteString(each.Text)
	}
	return text.String()
}
