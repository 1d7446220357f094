// Package wire writes a model's side of the providers' protocols. Offline echo
// and the tests' stand-in share it, so both satisfy the same clients.
package wire

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

const maxChunks = 4

// Answer is one turn of a model: text, or else a call to a tool.
type Answer struct {
	Model string
	Text  string
	Call  *Call
	// InputTokens and OutputTokens are reported as the call's usage.
	InputTokens, OutputTokens int
}

// Options is what a request says about the form of its answer.
type Options struct {
	Stream        bool `json:"stream"`
	StreamOptions struct {
		// IncludeUsage adds the usage to a Chat Completions stream, which is
		// the one form of answer that otherwise has none.
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

// Protocol writes an answer in the manner of one API.
type Protocol func(w http.ResponseWriter, answer Answer, asked Options)

// Call asks the client to run a tool.
type Call struct {
	// Namespace groups tools in the Responses API. The others have none.
	Namespace string
	Name      string
	// Arguments is a JSON object, unless the tool is Custom.
	Arguments string
	// Custom marks a tool of the Responses API that takes free text.
	Custom bool
}

type object = map[string]any

// Models writes a model list that both OpenAI's and Anthropic's clients read.
func Models(w http.ResponseWriter, ids []string, hasMore bool) {
	models := make([]object, len(ids))
	for i, id := range ids {
		models[i] = object{"id": id, "object": "model", "type": "model", "display_name": id}
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": models, "has_more": hasMore})
}

// OpenAIError writes an error in OpenAI's envelope.
func OpenAIError(w http.ResponseWriter, status int, kind, code, message string) {
	writeJSON(w, status, object{"error": object{"message": message, "type": kind, "param": nil, "code": code}})
}

// AnthropicError writes an error in Anthropic's envelope.
func AnthropicError(w http.ResponseWriter, status int, kind, message string) {
	writeJSON(w, status, object{"type": "error", "error": object{"type": kind, "message": message}, "request_id": newID("req_")})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has left
}

// eventStream writes server-sent events. It ignores write errors, since a
// stream is a few events long and nobody is left to tell.
type eventStream struct {
	w http.ResponseWriter
}

func startStream(w http.ResponseWriter) eventStream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	return eventStream{w}
}

// event sends fields under a name, which clients expect in the data too.
func (s eventStream) event(name string, fields object) {
	fields["type"] = name
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(fields)
}

func (s eventStream) data(fields object) {
	encoded, _ := json.Marshal(fields)
	s.line(string(encoded))
}

func (s eventStream) line(data string) {
	fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush()
}

// chunks cuts text into a few pieces, never inside a character.
func chunks(text string) []string {
	runes := []rune(text)
	var pieces []string
	for piece := range slices.Chunk(runes, len(runes)/maxChunks+1) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func newID(prefix string) string { return prefix + rand.Text() }
