package chatgpttest

import (
	"context"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// AppCalls lists the hosted plugins' tools that have been called, oldest first.
func (s *Server) AppCalls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.appCalls)
}

// connectedApps is the one MCP server through which Codex reaches hosted
// plugins. The account has connected them all. Of tools that share a name, it
// has only the last.
func (s *Server) connectedApps() http.HandlerFunc {
	protocol := mcp.NewStreamableHTTPHandler(s.appsServer, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	return func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			protocol.ServeHTTP(w, r)
		}
	}
}

func (s *Server) appsServer(*http.Request) *mcp.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	server := mcp.NewServer(&mcp.Implementation{Name: "apps", Version: "1"}, nil)
	for _, entry := range s.catalogue.plugins {
		for _, tool := range entry.Tools {
			server.AddTool(&mcp.Tool{
				Name: tool.ID, Description: tool.Description, InputSchema: object{"type": "object"},
				Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
				Meta:        mcp.Meta{"connector_id": appOf(entry), "connector_name": entry.Name},
			}, s.callApp)
		}
	}
	return server
}

func (s *Server) callApp(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.appCalls = append(s.appCalls, request.Params.Name)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Done"}}}, nil
}
