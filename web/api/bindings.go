package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/iam"
)

type listBindingsRequest struct {
	HomeParam
	PageParams
	SubjectID  string `query:"subjectId"`
	ResourceID string `query:"resourceId"`
}

type bindingRequest struct {
	HomeParam
	BindingID string `path:"bindingId"`
}

type bindingPatch struct {
	RoleID access.Role `json:"roleId"`
}

type updateBindingRequest struct {
	HomeParam
	BindingID string `path:"bindingId"`
	Body      bindingPatch
}

type agentListRequest struct {
	AgentParam
	PageParams
}

type secretListRequest struct {
	SecretParam
	PageParams
}

type configurationHoldersRequest struct {
	ConfigurationParam
	PageParams
}

type holdingsRequest struct {
	PrincipalID string `path:"principalId" doc:"A person, a group or a service principal."`
	PageParams
}

func (s *server) bindingRoutes(h home) {
	list(s, h.route("GET /access-bindings", "listBindings", "List access bindings"),
		func(ctx context.Context, actor access.Actor, in *listBindingsRequest) (db.Page[iam.Binding], error) {
			return s.IAM.Bindings(ctx, actor, in.Home, iam.BindingFilter{SubjectID: in.SubjectID, ResourceID: in.ResourceID}, in.page())
		})

	create(s, h.route("POST /access-bindings", "createBinding", "Give a Role"),
		func(ctx context.Context, actor access.Actor, in *homeCreateRequest[iam.BindingInput]) (iam.Binding, error) {
			return s.IAM.CreateBinding(ctx, actor, in.Home, in.Body)
		})

	one(s, h.route("GET /access-bindings/{bindingId}", "getBinding", "Get an access binding"),
		func(ctx context.Context, actor access.Actor, in *bindingRequest) (iam.Binding, error) {
			return s.IAM.Binding(ctx, actor, in.Home, in.BindingID)
		})

	one(s, h.route("PATCH /access-bindings/{bindingId}", "updateBinding", "Give another Role in a binding's place"),
		func(ctx context.Context, actor access.Actor, in *updateBindingRequest) (iam.Binding, error) {
			return s.IAM.ChangeRole(ctx, actor, in.Home, in.BindingID, in.Body.RoleID)
		})
	none(s, h.route("DELETE /access-bindings/{bindingId}", "deleteBinding", "Take a Role away"),
		func(ctx context.Context, actor access.Actor, in *bindingRequest) error {
			_, err := s.IAM.Revoke(ctx, actor, in.Home, in.BindingID)
			return err
		})

	list(s, h.route("GET /holders", "listHolders", "List who has access, and why"),
		func(ctx context.Context, actor access.Actor, in *homeListRequest) (db.Page[iam.Holder], error) {
			return s.IAM.Holders(ctx, actor, in.Home, in.page())
		})
}

func (s *server) holdingRoutes() {
	list(s, route{pattern: "GET " + agentPath + "/holders", id: "listAgentHolders", summary: "List who has access to an Agent, and why"},
		func(ctx context.Context, actor access.Actor, in *agentListRequest) (db.Page[iam.Holder], error) {
			return s.IAM.Holders(ctx, actor, access.Agent(in.NamespaceID, in.AgentID), in.page())
		})

	list(s, route{pattern: "GET " + secretPath + "/holders", id: "listSecretHolders", summary: "List who has access to a Secret, and why"},
		func(ctx context.Context, actor access.Actor, in *secretListRequest) (db.Page[iam.Holder], error) {
			return s.IAM.Holders(ctx, actor, access.Secret(in.NamespaceID, in.SecretID), in.page())
		})

	list(s, route{pattern: "GET " + configurationPath + "/holders", id: "listConfigurationHolders", summary: "List who has access to a Configuration, and why"},
		func(ctx context.Context, actor access.Actor, in *configurationHoldersRequest) (db.Page[iam.Holder], error) {
			return s.IAM.Holders(ctx, actor, access.Configuration(in.NamespaceID, in.ConfigurationID), in.page())
		})

	list(s, route{pattern: "GET " + iamPath + "/principals/{principalId}/holdings", id: "listHoldings", summary: "List what a principal holds, and why"},
		func(ctx context.Context, actor access.Actor, in *holdingsRequest) (db.Page[iam.Holding], error) {
			return s.IAM.Holdings(ctx, actor, in.PrincipalID, in.page())
		})
}
