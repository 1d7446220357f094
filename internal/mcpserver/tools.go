package mcpserver

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/plugin"
)

// listTimeout covers connecting and every page.
const listTimeout = 15 * time.Second

var errTooManyTools = fault.Invalid(URLPath, "The server lists more than %d tools, which is the most that a plugin may have", plugin.MaxTools)

// Tools asks a server for its tools, and returns them by ID. That sends it the
// token, so actor must be able to operate the Secret.
func (s *Service) Tools(ctx context.Context, actor access.Actor, namespaceID, id string) ([]plugin.Tool, error) {
	server, err := s.Get(ctx, actor, namespaceID, id)
	if err != nil {
		return nil, err
	}
	link := &link{}
	if link.token, err = s.tokenOf(ctx, actor, server); err != nil {
		return nil, fault.Under(SecretPath, err)
	}
	if link.guarded, err = s.Connections.TransportToTyped(ctx, server.registrant); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	link.ended = ctx
	tools, err := list(ctx, server.URL, link)
	if err != nil {
		return nil, link.explain(err)
	}
	return tools, nil
}

func (s *Service) tokenOf(ctx context.Context, actor access.Actor, server Server) (string, error) {
	if server.SecretID == "" {
		return "", nil
	}
	token, _, err := s.Secrets.Open(ctx, actor, server.NamespaceID, server.SecretID)
	if strings.Contains(token, "\n") {
		return "", fault.Invalid("", "The server's Secret has several lines, so it is not a token. Replace its value, or choose another")
	}
	return token, err
}

func list(ctx context.Context, address string, link *link) ([]plugin.Tool, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: link.client(), MaxRetries: -1, DisableStandaloneSSE: true}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "berth", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if offered := session.InitializeResult().Capabilities; offered == nil || offered.Tools == nil {
		return []plugin.Tool{}, nil
	}
	found, cursor := map[string]plugin.Tool{}, ""
	// No honest list has more pages than tools.
	for range plugin.MaxTools {
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if tool != nil && plugin.IsID(tool.Name) {
				found[tool.Name] = describe(tool, link.token)
			}
		}
		if len(found) > plugin.MaxTools {
			break
		}
		if cursor = page.NextCursor; cursor == "" {
			tools := slices.AppendSeq([]plugin.Tool{}, maps.Values(found))
			slices.SortFunc(tools, func(a, b plugin.Tool) int { return strings.Compare(a.ID, b.ID) })
			return tools, nil
		}
	}
	return nil, errTooManyTools
}

func describe(tool *mcp.Tool, token string) plugin.Tool {
	description := strings.TrimSpace(tool.Description)
	if token != "" {
		description = strings.ReplaceAll(description, token, "••••")
	}
	return plugin.Tool{
		ID: tool.Name, Description: naming.Shorten(description, maxDescription),
		ReadOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint,
	}
}
