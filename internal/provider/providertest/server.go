// Package providertest stands in for the model providers in tests.
//
// One loopback server speaks OpenAI's Chat Completions and Responses and
// Anthropic's Messages, well enough for a real runtime. It checks the key and
// the model as the services do, then plays the test's script or greets.
package providertest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"berth/internal/provider/internal/wire"
)

// Greeting is the answer to every call that has no scripted reply.
const Greeting = "Hello from the stand-in model"

// Options says what the server accepts.
type Options struct {
	// Key is the one accepted key. If it is empty, any key or none will do.
	Key string
	// Models are the models listed and served. If there are none, any is served.
	Models []string
}

// Request is a request that the server received, whatever it answered.
type Request struct {
	Path  string
	Key   string
	Model string
	Body  string
}

// Server is a running stand-in. It is safe for concurrent use.
type Server struct {
	// URL is the server's origin. The routes are beneath URL + "/v1".
	URL string

	models  []string
	closing chan struct{}

	mu       sync.Mutex
	key      string
	script   []Reply
	requests []Request
}

// New starts a server that stops when the test ends.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{key: options.Key, models: slices.Clone(options.Models), closing: make(chan struct{})}
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		close(s.closing)
		listener.Close()
	})
	s.URL = listener.URL
	return s
}

// SetKey changes the accepted key, as when a key is revoked and replaced.
func (s *Server) SetKey(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.key = key
}

// Script queues replies for the next model calls, one each. Calls with a
// wrong key or model, and requests for the model list, use none of them.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Requests returns what the server has received, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// LastRequest returns the latest request, or the zero Request before any.
func (s *Server) LastRequest() Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.requests) == 0 {
		return Request{}
	}
	return s.requests[len(s.requests)-1]
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has left
	}
	var asked struct {
		wire.Options
		Model string `json:"model"`
	}
	malformed := json.Unmarshal(body, &asked) != nil
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	request := Request{Path: r.URL.Path, Key: key, Model: asked.Model, Body: string(body)}
	s.record(request)

	route := r.Method + " " + r.URL.Path
	write, isModelCall := protocols[route]
	c := call{w: w, r: r, asked: request, options: asked.Options, write: write, closing: s.closing}
	switch {
	case !isModelCall && route != "GET /v1/models":
		writePage(w)
	case !s.accepts(key):
		wrongKey(key).play(c)
	case !isModelCall:
		c.listModels(s.models)
	case malformed:
		withStatus(http.StatusBadRequest).play(c)
	case len(s.models) > 0 && !slices.Contains(s.models, asked.Model):
		unknownModel(asked.Model).play(c)
	default:
		s.nextReply().play(c)
	}
}

func (s *Server) record(request Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
}

func (s *Server) accepts(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.key == "" || s.key == key
}

func (s *Server) nextReply() Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.script) == 0 {
		return Text(Greeting)
	}
	next := s.script[0]
	s.script = s.script[1:]
	return next
}

// writePage answers like a web app that serves its front page at every path,
// which is what a mistyped base URL often finds.
func writePage(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, "<!doctype html><title>Models</title><h1>Welcome</h1>")
}
