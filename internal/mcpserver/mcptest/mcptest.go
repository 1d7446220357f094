// Package mcptest runs an MCP server on loopback. It is the official SDK's,
// over streamable HTTP.
package mcptest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"berth/internal/plugin"
)

// Options says what a server offers, and to whom.
type Options struct {
	// Tools each take an optional "text", and answer "<ID> is done".
	Tools []plugin.Tool
	// Token is the bearer token that every request needs, unless it is empty.
	Token string
	// PageSize is how many tools are listed at once. Zero lists them all.
	PageSize int
}

// Call is one use of a tool.
type Call struct {
	Tool string
	// Arguments is a JSON object.
	Arguments string
}

// Server stops when its test ends.
type Server struct {
	// URL is the address to register.
	URL string

	mu    sync.Mutex
	calls []Call
	// trouble answers in the server's place, unless it is nil.
	trouble http.HandlerFunc
}

// New starts a server.
func New(tb testing.TB, options Options) *Server {
	tb.Helper()
	s := &Server{}
	protocol := mcp.NewServer(&mcp.Implementation{Name: "mcptest", Version: "1.0.0"}, &mcp.ServerOptions{PageSize: options.PageSize})
	for _, tool := range options.Tools {
		protocol.AddTool(&mcp.Tool{
			Name: tool.ID, Description: tool.Description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
			InputSchema: map[string]any{"type": "object", "properties": map[string]any{"text": map[string]any{"type": "string"}}},
		}, s.call)
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return protocol }, nil)
	mux := http.NewServeMux()
	mux.Handle("/mcp", s.guard(options.Token, handler))
	listener := httptest.NewServer(mux)
	tb.Cleanup(func() {
		// Close would wait for open streams and hanging requests.
		_ = listener.Config.Close()
		listener.Close()
		for session := range protocol.Sessions() {
			_ = session.Close()
		}
	})
	s.URL = listener.URL + "/mcp"
	return s
}

// Calls lists the calls so far, oldest first.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Fail answers every request with an HTTP status, until [Server.Recover].
func (s *Server) Fail(status int) {
	s.setTrouble(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, http.StatusText(status), status) })
}

// Hang leaves every request unanswered, until [Server.Recover]. The channel is
// closed when the first has arrived.
func (s *Server) Hang() <-chan struct{} {
	arrived := make(chan struct{})
	announce := sync.OnceFunc(func() { close(arrived) })
	s.setTrouble(func(_ http.ResponseWriter, r *http.Request) {
		// A client's leaving is noticed only once its body has been read.
		_, _ = io.Copy(io.Discard, r.Body)
		announce()
		<-r.Context().Done()
	})
	return arrived
}

// Recover answers new requests properly again.
func (s *Server) Recover() { s.setTrouble(nil) }

func (s *Server) setTrouble(trouble http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trouble = trouble
}

func (s *Server) guard(token string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		trouble := s.trouble
		s.mu.Unlock()
		switch {
		case trouble != nil:
			trouble(w, r)
		case token != "" && r.Header.Get("Authorization") != "Bearer "+token:
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			http.Error(w, "invalid token", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (s *Server) call(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, Call{Tool: request.Params.Name, Arguments: string(request.Params.Arguments)})
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: request.Params.Name + " is done"}}}, nil
}
