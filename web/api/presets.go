package api

import (
	"context"
	"reflect"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/preset"
)

const (
	presetsPath = namespacePath + "/presets"
	presetPath  = presetsPath + "/{presetId}"
)

// PresetParam is the input of a route beneath a Preset.
type PresetParam struct {
	NamespaceParam
	PresetID string `path:"presetId"`
}

type updatePresetRequest struct {
	PresetParam
	Body preset.Patch
}

type presetName struct {
	Name string `json:"name"`
}

type saveAsPresetRequest struct {
	AgentParam
	IdempotencyParam
	Body presetName
}

func (s *server) presetRoutes() {
	s.huma.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[preset.Variables](), reflect.TypeFor[map[string]preset.Variable]())

	list(s, route{pattern: "GET " + presetsPath, id: "listPresets", summary: "List Presets"},
		func(ctx context.Context, actor access.Actor, in *searchRequest) (db.Page[preset.Preset], error) {
			return s.Presets.List(ctx, actor, in.NamespaceID, in.Search, in.page())
		})

	create(s, route{pattern: "POST " + presetsPath, id: "createPreset", summary: "Store a Preset"},
		func(ctx context.Context, actor access.Actor, in *createRequest[preset.Input]) (preset.Preset, error) {
			return s.Presets.Create(ctx, actor, in.NamespaceID, in.Body)
		})

	create(s, route{pattern: "POST " + agentPath + "/preset", id: "saveAgentAsPreset", summary: "Save an Agent's settings as a Preset"},
		func(ctx context.Context, actor access.Actor, in *saveAsPresetRequest) (preset.Preset, error) {
			return s.Presets.FromAgent(ctx, actor, in.NamespaceID, in.AgentID, in.Body.Name)
		})

	one(s, route{pattern: "GET " + presetPath, id: "getPreset", summary: "Get a Preset"},
		func(ctx context.Context, actor access.Actor, in *PresetParam) (preset.Preset, error) {
			return s.Presets.Get(ctx, actor, in.NamespaceID, in.PresetID)
		})

	one(s, route{pattern: "PATCH " + presetPath, id: "updatePreset", summary: "Replace a Preset's name, description or template"},
		func(ctx context.Context, actor access.Actor, in *updatePresetRequest) (preset.Preset, error) {
			return s.Presets.Update(ctx, actor, in.NamespaceID, in.PresetID, in.Body)
		})

	none(s, route{pattern: "DELETE " + presetPath, id: "deletePreset", summary: "Delete a Preset"},
		func(ctx context.Context, actor access.Actor, in *PresetParam) error {
			return s.Presets.Delete(ctx, actor, in.NamespaceID, in.PresetID)
		})
}
