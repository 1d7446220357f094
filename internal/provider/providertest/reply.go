package providertest

import (
	"net/http"
	"sync"

	"berth/internal/provider/internal/wire"
)

// The usage that every answer reports, unless it is a [Costing].
const (
	InputTokens  = 120
	OutputTokens = 30
)

var protocols = map[string]wire.Protocol{
	"POST /v1/chat/completions": wire.ChatCompletion,
	"POST /v1/responses":        wire.Response,
	"POST /v1/messages":         wire.Message,
}

// call is a model call that awaits its reply.
type call struct {
	w       http.ResponseWriter
	r       *http.Request
	asked   Request
	options wire.Options
	write   wire.Protocol
	closing <-chan struct{}
}

// Reply is a step of a [Server.Script]. It is played in the caller's protocol.
type Reply interface {
	play(c call)
}

// Text answers with text.
func Text(text string) Reply { return Costing(text, InputTokens, OutputTokens) }

// Costing answers with text, and reports the given usage.
func Costing(text string, inputTokens, outputTokens int) Reply {
	return answer{Text: text, InputTokens: inputTokens, OutputTokens: outputTokens}
}

// ToolCall asks the caller to run a tool with arguments, a JSON object.
func ToolCall(name, arguments string) Reply { return NamespacedToolCall("", name, arguments) }

// NamespacedToolCall is [ToolCall] for Codex, which has a namespace for each
// MCP server.
func NamespacedToolCall(namespace, name, arguments string) Reply {
	return calling(wire.Call{Namespace: namespace, Name: name, Arguments: arguments})
}

func calling(tool wire.Call) Reply {
	return answer{Call: &tool, InputTokens: InputTokens, OutputTokens: OutputTokens}
}

// Status fails with an HTTP status and the error that the service sends with
// it, such as a rate limit for 429 or an outage for 503.
func Status(status int) Reply { return withStatus(status) }

// OutOfQuota fails as each service does once an account's budget is spent.
func OutOfQuota() Reply { return spent{} }

// RepeatKey is [Status] with a message that repeats the caller's key.
func RepeatKey(status int) Reply {
	return replyFunc(func(c call) {
		leak := withStatus(status)
		leak.openAI.message = "The key " + c.asked.Key + " cannot make this request"
		leak.anthropic.message = leak.openAI.message
		leak.play(c)
	})
}

type replyFunc func(c call)

func (f replyFunc) play(c call) { f(c) }

type answer wire.Answer

func (a answer) play(c call) {
	a.Model = c.asked.Model
	c.write(c.w, wire.Answer(a), c.options)
}

// Hold is a reply that keeps one call waiting.
type Hold struct {
	arrived, released, abandoned chan struct{}
	release                      sync.Once
	midway                       bool
}

// Hang returns a reply that sends nothing until it is released, when it sends
// the [Greeting], or until the client leaves. Script it only once.
func Hang() *Hold {
	return &Hold{arrived: make(chan struct{}), released: make(chan struct{}), abandoned: make(chan struct{})}
}

// Arrived is closed once a call is waiting.
func (h *Hold) Arrived() <-chan struct{} { return h.arrived }

// Abandoned is closed if the client leaves before the release.
func (h *Hold) Abandoned() <-chan struct{} { return h.abandoned }

// Release lets the call finish, now or as soon as it arrives.
func (h *Hold) Release() { h.release.Do(func() { close(h.released) }) }

func (h *Hold) play(c call) {
	wait := func() (released bool) {
		close(h.arrived)
		select {
		case <-h.released:
			return true
		case <-c.r.Context().Done():
			close(h.abandoned)
		case <-c.closing:
		}
		return false
	}
	if h.midway {
		c.w = &stalling{ResponseWriter: c.w, wait: wait}
	} else if !wait() {
		return
	}
	Text(Greeting).play(c)
}
