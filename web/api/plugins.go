package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/catalog"
	"berth/internal/harness"
	"berth/internal/plugin"
	"berth/internal/secret"
)

// CatalogChoice says whose plugins are wanted, and what opens Codex's catalogue.
type CatalogChoice struct {
	HarnessID   harness.ID  `json:"harnessId" doc:"openclaw or codex."`
	AgentID     string      `json:"agentId,omitempty" doc:"The Agent being edited, for a caller who may update it but not create one."`
	SecretRef   *secret.Ref `json:"secretRef,omitempty" doc:"Holds a personal access token. It is used in preference to accessToken."`
	AccessToken string      `json:"accessToken,omitempty" doc:"Used for this call and never stored."`
}

type pluginsQuery struct {
	CatalogChoice
	Cursor string `json:"cursor,omitempty" doc:"An earlier page's nextCursor."`
}

type pluginQuery struct {
	CatalogChoice
	PluginID string `json:"pluginId"`
}

func (s *server) pluginRoutes() {
	s.mcpServerRoutes()

	one(s, route{pattern: "POST " + agentsPath + "/plugins", id: "listPlugins", summary: "List the plugins that an Agent can have"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[pluginsQuery]) (catalog.Page, error) {
			query, err := in.Body.query(in.NamespaceID)
			if err != nil {
				return catalog.Page{}, err
			}
			query.Cursor = in.Body.Cursor
			return s.Catalog.List(ctx, actor, in.NamespaceID, query)
		})

	one(s, route{pattern: "POST " + agentsPath + "/plugins/details", id: "getPlugin", summary: "Describe a plugin and its tools"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[pluginQuery]) (plugin.Entry, error) {
			query, err := in.Body.query(in.NamespaceID)
			if err != nil {
				return plugin.Entry{}, err
			}
			return s.Catalog.Details(ctx, actor, in.NamespaceID, query, in.Body.PluginID)
		})
}

func (c CatalogChoice) query(namespaceID string) (catalog.Query, error) {
	query := catalog.Query{Harness: c.HarnessID, AgentID: c.AgentID, Token: c.AccessToken}
	if c.SecretRef == nil {
		return query, nil
	}
	query.SecretID = c.SecretRef.ID
	return query, c.SecretRef.Check("/secretRef", namespaceID)
}
