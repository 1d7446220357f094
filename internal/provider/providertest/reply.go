package providertest

import (
	"net/http"
	"sync"

	"berth/internal/provider/internal/wire"
)

type protocol func(w http.ResponseWriter, answer wire.Answer, stream bool)

var protocols = map[string]protocol{
	"POST /v1/chat/completions": wire.ChatCompletion,
	"POST /v1/responses":        wire.Response,
	"POST /v1/messages":         wire.Message,
}

// call is a model call that awaits its reply.
type call struct {
	w       http.ResponseWriter
	r       *http.Request
	model   string
	stream  bool
	write   protocol
	closing <-chan struct{}
}

// Reply is a step of a [Server.Script]. It is played in the caller's protocol.
type Reply interface {
	play(c call)
}

// Text answers with text.
func Text(text string) Reply { return answer{Text: text} }

// ToolCall asks the caller to run a tool with arguments, a JSON object.
func ToolCall(name, arguments string) Reply { return NamespacedToolCall("", name, arguments) }

// NamespacedToolCall is [ToolCall] for Codex, which has a namespace for each
// MCP server.
func NamespacedToolCall(namespace, name, arguments string) Reply {
	return answer{Call: &wire.Call{Namespace: namespace, Name: name, Arguments: arguments}}
}

// Status fails with an HTTP status and the error that the service sends with
// it, such as a rate limit for 429 or an outage for 503.
func Status(status int) Reply { return withStatus(status) }

type answer wire.Answer

func (a answer) play(c call) {
	a.Model = c.model
	c.write(c.w, wire.Answer(a), c.stream)
}

// Hold is a reply that keeps one call waiting.
type Hold struct {
	arrived, released, abandoned chan struct{}
	release                      sync.Once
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
	close(h.arrived)
	select {
	case <-h.released:
		Text(Greeting).play(c)
	case <-c.r.Context().Done():
		close(h.abandoned)
	case <-c.closing:
	}
}
