package manager

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"berth/internal/fault"
)

const (
	// maxBody has room for the longest task that a worktree takes.
	maxBody       = 1 << 20
	sessionHeader = "Mcp-Session-Id"
)

// Endpoint speaks MCP's streamable HTTP to running Agents.
//
// It keeps no sessions, so a runtime's connection outlasts any silence and costs
// nothing. The SDK then cannot tell when a caller has gone, which it does by
// hanging up or in a message of its own, so the Endpoint watches for both.
type Endpoint struct {
	service  *Service
	protocol http.Handler
	// underWay holds the context.CancelFunc of each [exchange].
	underWay sync.Map
}

// exchange identifies a request: each connection of a runtime numbers its own.
type exchange struct{ agentID, connection, requestID string }

// arrival is how the tool's handler learns of its HTTP request.
type arrival struct {
	call call
	ctx  context.Context
}

type arrivalKey struct{}

// Endpoint returns a new one.
func (s *Service) Endpoint() *Endpoint {
	server := mcp.NewServer(&mcp.Implementation{Name: "berth", Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	server.AddTool(tool(), callTool)
	// Berth checks the host itself, and knows which name it has behind a proxy.
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true}
	return &Endpoint{service: s, protocol: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)}
}

// Serve answers a request, or returns the fault for which it will not.
func (e *Endpoint) Serve(w http.ResponseWriter, r *http.Request) error {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	a, err := e.service.Agents.Identify(r.Context(), token)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return fault.New(fault.PayloadTooLarge, "A call must arrive whole, and be %d MiB or smaller", maxBody>>20).Because(err)
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()

	var message struct {
		ID     json.RawMessage
		Method string
		Params struct{ RequestID json.RawMessage }
	}
	_ = json.Unmarshal(body, &message) // The SDK says what is wrong with it.
	switch connection := r.Header.Get(sessionHeader); message.Method {
	case "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case "tools/call":
		this := exchange{a.ID, connection, string(message.ID)}
		e.underWay.Store(this, cancel)
		defer e.underWay.Delete(this)
	case "notifications/cancelled":
		if cancel, found := e.underWay.Load(exchange{a.ID, connection, string(message.Params.RequestID)}); found {
			cancel.(context.CancelFunc)()
		}
	}
	r = r.WithContext(context.WithValue(r.Context(), arrivalKey{}, arrival{call{Service: e.service, agent: a, token: token}, ctx}))
	r.Body = io.NopCloser(bytes.NewReader(body))
	e.protocol.ServeHTTP(w, r)
	return nil
}

func callTool(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	from := ctx.Value(arrivalKey{}).(arrival)
	result, failure := from.call.answer(from.ctx, request.Params.Arguments)
	if failure != nil {
		result = map[string]*Error{"error": failure}
	}
	text, err := json.Marshal(result)
	return &mcp.CallToolResult{IsError: failure != nil, Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, err
}
