package api

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/iam"
)

// RoleParam is the input of a route about one Role.
type RoleParam struct {
	HomeParam
	RoleID access.Role `path:"roleId"`
}

type updateRoleRequest struct {
	RoleParam
	Body iam.RolePatch
}

func (s *server) roleRoutes(h home) {
	list(s, h.route("GET /roles", "listRoles", "List the Roles that can be given"),
		func(ctx context.Context, actor access.Actor, in *homeListRequest) (db.Page[iam.Role], error) {
			return s.IAM.Roles(ctx, actor, in.Home, in.page())
		})

	create(s, h.route("POST /roles", "createRole", "Create a Role"),
		func(ctx context.Context, actor access.Actor, in *homeCreateRequest[iam.RoleInput]) (iam.Role, error) {
			return s.IAM.CreateRole(ctx, actor, in.Home, in.Body)
		})

	one(s, h.route("GET /roles/{roleId}", "getRole", "Get a Role"),
		func(ctx context.Context, actor access.Actor, in *RoleParam) (iam.Role, error) {
			return s.IAM.Role(ctx, actor, in.Home, in.RoleID)
		})

	one(s, h.route("PATCH /roles/{roleId}", "updateRole", "Rename a Role or replace its permissions"),
		func(ctx context.Context, actor access.Actor, in *updateRoleRequest) (iam.Role, error) {
			return s.IAM.UpdateRole(ctx, actor, in.Home, in.RoleID, in.Body)
		})

	none(s, h.route("DELETE /roles/{roleId}", "deleteRole", "Delete a Role that nobody holds"),
		func(ctx context.Context, actor access.Actor, in *RoleParam) error {
			return s.IAM.DeleteRole(ctx, actor, in.Home, in.RoleID)
		})
}
