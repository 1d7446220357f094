package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/db"
)

const (
	configurationsPath = namespacePath + "/configurations"
	configurationPath  = configurationsPath + "/{configurationId}"
)

// ConfigurationParam is the input of a route beneath a Configuration.
type ConfigurationParam struct {
	NamespaceParam
	ConfigurationID string `path:"configurationId"`
}

type listConfigurationsRequest struct {
	NamespaceParam
	PageParams
	Unused bool `query:"unused" doc:"List only those that no Agent uses."`
}

type updateConfigurationRequest struct {
	ConfigurationParam
	Body configuration.Patch
}

func (s *server) configurationRoutes() {
	list(s, route{pattern: "GET " + configurationsPath, id: "listConfigurations", summary: "List Configurations"},
		func(ctx context.Context, actor access.Actor, in *listConfigurationsRequest) (db.Page[configuration.Configuration], error) {
			return s.Configurations.List(ctx, actor, in.NamespaceID, in.Unused, in.page())
		})

	create(s, route{pattern: "POST " + configurationsPath, id: "createConfiguration", summary: "Store a Configuration"},
		func(ctx context.Context, actor access.Actor, in *createRequest[configuration.Input]) (configuration.Configuration, error) {
			return s.Configurations.Create(ctx, actor, in.NamespaceID, in.Body)
		})

	one(s, route{pattern: "GET " + configurationPath, id: "getConfiguration", summary: "Get a Configuration"},
		func(ctx context.Context, actor access.Actor, in *ConfigurationParam) (configuration.Configuration, error) {
			return s.Configurations.Get(ctx, actor, in.NamespaceID, in.ConfigurationID)
		})

	one(s, route{pattern: "PATCH " + configurationPath, id: "updateConfiguration", summary: "Replace a Configuration's values or bindings"},
		func(ctx context.Context, actor access.Actor, in *updateConfigurationRequest) (configuration.Configuration, error) {
			return s.Agents.UpdateConfiguration(ctx, actor, in.NamespaceID, in.ConfigurationID, in.Body)
		})

	none(s, route{pattern: "DELETE " + configurationPath, id: "deleteConfiguration", summary: "Delete a Configuration that no Agent uses"},
		func(ctx context.Context, actor access.Actor, in *ConfigurationParam) error {
			return s.Configurations.Delete(ctx, actor, in.NamespaceID, in.ConfigurationID)
		})
}
