package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/iam"
)

const (
	groupsPath = iamPath + "/groups"
	groupPath  = groupsPath + "/{groupId}"
)

// ServicePrincipalParam is the input of a route about one service principal.
type ServicePrincipalParam struct {
	HomeParam
	PrincipalID string `path:"servicePrincipalId"`
}

// GroupParam is the input of a route beneath a group.
type GroupParam struct {
	GroupID string `path:"groupId"`
}

type principalName struct {
	Name string `json:"name"`
}

type renameServicePrincipalRequest struct {
	ServicePrincipalParam
	Body principalName
}

type membersRequest struct {
	GroupParam
	PageParams
}

func (s *server) servicePrincipalRoutes(h home) {
	list(s, h.route("GET /service-principals", "listServicePrincipals", "List service principals"),
		func(ctx context.Context, actor access.Actor, in *homeListRequest) (db.Page[access.Principal], error) {
			return s.IAM.Principals(ctx, actor, in.Home, access.Service, in.page())
		})

	create(s, h.route("POST /service-principals", "createServicePrincipal", "Create an identity for a program"),
		func(ctx context.Context, actor access.Actor, in *homeCreateRequest[iam.PrincipalInput]) (access.Principal, error) {
			return s.IAM.AddServicePrincipal(ctx, actor, in.Home, in.Body)
		})

	one(s, h.route("GET /service-principals/{servicePrincipalId}", "getServicePrincipal", "Get a service principal"),
		func(ctx context.Context, actor access.Actor, in *ServicePrincipalParam) (access.Principal, error) {
			return s.IAM.Principal(ctx, actor, in.Home, access.Service, in.PrincipalID)
		})

	one(s, h.route("PATCH /service-principals/{servicePrincipalId}", "renameServicePrincipal", "Rename a service principal"),
		func(ctx context.Context, actor access.Actor, in *renameServicePrincipalRequest) (access.Principal, error) {
			return s.IAM.RenameServicePrincipal(ctx, actor, in.Home, in.PrincipalID, in.Body.Name)
		})

	none(s, h.route("DELETE /service-principals/{servicePrincipalId}", "deleteServicePrincipal", "Delete a service principal, with its Roles and keys"),
		func(ctx context.Context, actor access.Actor, in *ServicePrincipalParam) error {
			return s.IAM.RemovePrincipal(ctx, actor, in.Home, access.Service, in.PrincipalID)
		})
}

func (s *server) groupRoutes() {
	list(s, route{pattern: "GET " + groupsPath, id: "listGroups", summary: "List groups"},
		func(ctx context.Context, actor access.Actor, in *PageParams) (db.Page[access.Principal], error) {
			return s.IAM.Principals(ctx, actor, access.Installation(), access.Group, in.page())
		})

	create(s, route{pattern: "POST " + groupsPath, id: "addGroup", summary: "Add one of the OpenID provider's groups"},
		func(ctx context.Context, actor access.Actor, in *rootCreateRequest[principalName]) (access.Principal, error) {
			return s.IAM.AddGroup(ctx, actor, in.Body.Name)
		})

	one(s, route{pattern: "GET " + groupPath, id: "getGroup", summary: "Get a group"},
		func(ctx context.Context, actor access.Actor, in *GroupParam) (access.Principal, error) {
			return s.IAM.Principal(ctx, actor, access.Installation(), access.Group, in.GroupID)
		})

	list(s, route{pattern: "GET " + groupPath + "/members", id: "listMembers", summary: "List who was in a group when they last signed in"},
		func(ctx context.Context, actor access.Actor, in *membersRequest) (db.Page[access.Principal], error) {
			return s.IAM.Members(ctx, actor, in.GroupID, in.page())
		})

	none(s, route{pattern: "DELETE " + groupPath, id: "deleteGroup", summary: "Delete a group, with its Roles"},
		func(ctx context.Context, actor access.Actor, in *GroupParam) error {
			return s.IAM.RemovePrincipal(ctx, actor, access.Installation(), access.Group, in.GroupID)
		})
}
