package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/mcpserver"
	"berth/internal/plugin"
	"berth/internal/secret"
)

const (
	mcpServersPath = namespacePath + "/mcp-servers"
	mcpServerPath  = mcpServersPath + "/{serverId}"
)

// MCPServerParam is the input of a route beneath an MCP server.
type MCPServerParam struct {
	NamespaceParam
	ServerID string `path:"serverId"`
}

type mcpServerPatch struct {
	Name        *string               `json:"name,omitempty"`
	Description *string               `json:"description,omitempty"`
	URL         *string               `json:"url,omitempty"`
	SecretRef   clearable[secret.Ref] `json:"secretRef,omitzero" doc:"Null goes without a token."`
}

type updateMCPServerRequest struct {
	MCPServerParam
	Body mcpServerPatch
}

type mcpServerListRequest struct {
	MCPServerParam
	PageParams
}

func (s *server) mcpServerRoutes() {
	list(s, route{pattern: "GET " + mcpServersPath, id: "listMCPServers", summary: "List MCP servers"},
		func(ctx context.Context, actor access.Actor, in *searchRequest) (db.Page[mcpserver.Server], error) {
			return s.Servers.List(ctx, actor, in.NamespaceID, in.Search, in.page())
		})

	create(s, route{pattern: "POST " + mcpServersPath, id: "createMCPServer", summary: "Register an MCP server"},
		func(ctx context.Context, actor access.Actor, in *createRequest[mcpserver.Input]) (mcpserver.Server, error) {
			return s.Servers.Create(ctx, actor, in.NamespaceID, in.Body)
		})

	one(s, route{pattern: "GET " + mcpServerPath, id: "getMCPServer", summary: "Describe an MCP server"},
		func(ctx context.Context, actor access.Actor, in *MCPServerParam) (mcpserver.Server, error) {
			return s.Servers.Get(ctx, actor, in.NamespaceID, in.ServerID)
		})

	one(s, route{pattern: "GET " + mcpServerPath + "/tools", id: "listMCPServerTools", summary: "Ask an MCP server for its tools"},
		func(ctx context.Context, actor access.Actor, in *MCPServerParam) ([]plugin.Tool, error) {
			return s.Servers.Tools(ctx, actor, in.NamespaceID, in.ServerID)
		})

	list(s, route{pattern: "GET " + mcpServerPath + "/uses", id: "listMCPServerUses", summary: "List the Agents that use an MCP server"},
		func(ctx context.Context, actor access.Actor, in *mcpServerListRequest) (db.Page[access.Use], error) {
			return s.Servers.Uses(ctx, actor, in.NamespaceID, in.ServerID, in.page())
		})

	one(s, route{pattern: "PATCH " + mcpServerPath, id: "updateMCPServer", summary: "Change an MCP server"},
		func(ctx context.Context, actor access.Actor, in *updateMCPServerRequest) (mcpserver.Server, error) {
			patch := mcpserver.Patch{Name: in.Body.Name, Description: in.Body.Description, URL: in.Body.URL, SecretRef: in.Body.SecretRef.value}
			return s.Servers.Update(ctx, actor, in.NamespaceID, in.ServerID, patch)
		})

	none(s, route{pattern: "DELETE " + mcpServerPath, id: "deleteMCPServer", summary: "Delete an MCP server that no Agent uses"},
		func(ctx context.Context, actor access.Actor, in *MCPServerParam) error {
			return s.Servers.Delete(ctx, actor, in.NamespaceID, in.ServerID)
		})
}
