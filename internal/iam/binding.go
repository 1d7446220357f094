package iam

import (
	"context"
	"database/sql"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
)

// Binding gives one Role to one subject on one scope.
type Binding struct {
	ID          string      `json:"id"`
	NamespaceID string      `json:"namespaceId,omitempty"`
	SubjectKind SubjectKind `json:"subjectKind"`
	SubjectID   string      `json:"subjectId"`
	SubjectName string      `json:"subjectName"`
	RoleID      access.Role `json:"roleId"`
	RoleName    string      `json:"roleName"`

	ResourceKind access.Kind `json:"resourceKind"`
	ResourceID   string      `json:"resourceId"`
	// Permissions are those of the Role that have an effect on this scope.
	Permissions access.Permissions `json:"permissions"`
}

// Scope is what the Role is given on.
func (b Binding) Scope() access.Resource {
	return access.Resource{Kind: b.ResourceKind, NamespaceID: b.NamespaceID, ID: b.ResourceID}
}

// SubjectKind says whether a binding is for one principal or for a group's members.
type SubjectKind string

// The kinds of subject.
const (
	Identity SubjectKind = "identity"
	Group    SubjectKind = "group"
)

// BindingFilter narrows a list of bindings by the fields that are set.
type BindingFilter struct{ SubjectID, ResourceID string }

var bindingColumns = `
	binding.id, coalesce(binding.namespace_id, ''), iif(subject.kind = 'group', 'group', 'identity'), subject.id, subject.name,
	roles.id, roles.name, scope_kind, scope_id, ` + access.PermissionsOf("roles.id")

// bindingTables leaves out the binding that Berth keeps for itself.
const bindingTables = `access_bindings AS binding
	JOIN principals AS subject ON subject.id = binding.subject_id AND subject.kind <> 'system'
	JOIN roles ON roles.id = binding.role_id`

var selectBindings = `SELECT ` + bindingColumns + ` FROM ` + bindingTables + ` WHERE binding.namespace_id IS nullif(:namespace, '')`

// Bindings lists those that were made in home.
func (s *Service) Bindings(ctx context.Context, actor access.Actor, home access.Resource, filter BindingFilter, r db.Range) (db.Page[Binding], error) {
	if err := s.Access.Require(ctx, actor, access.Administer, home); err != nil {
		return db.Page[Binding]{}, err
	}
	return db.Paged(ctx, s.DB, r, scanBinding, func(b Binding) string { return b.ID },
		selectBindings+` AND :subject IN ('', subject.id) AND :scope IN ('', scope_id) AND binding.id > :after ORDER BY binding.id LIMIT :limit`,
		inHome(home), sql.Named("subject", filter.SubjectID), sql.Named("scope", filter.ResourceID))
}

// Binding returns a binding to someone who administers its scope.
func (s *Service) Binding(ctx context.Context, actor access.Actor, home access.Resource, id string) (Binding, error) {
	b, err := db.Get(ctx, s.DB, nil, scanBinding, selectBindings+` AND binding.id = :id`, inHome(home), sql.Named("id", id))
	if err != nil {
		return Binding{}, err
	}
	if b.ID != "" {
		if administers, err := s.Access.Allows(ctx, actor, access.Administer, b.Scope()); err != nil || administers {
			return b, err
		}
	}
	// The refusal names home, so that it reads the same whether or not the binding exists.
	if err := s.Access.Require(ctx, actor, access.Administer, home); err != nil {
		return Binding{}, err
	}
	if b.ID == "" {
		return Binding{}, fault.New(fault.NotFound, "There is no such access binding. It may have been removed")
	}
	return b, nil
}

func (b *Binding) fields() []any {
	return []any{
		&b.ID, &b.NamespaceID, &b.SubjectKind, &b.SubjectID, &b.SubjectName,
		&b.RoleID, &b.RoleName, &b.ResourceKind, &b.ResourceID, db.JSON(&b.Permissions),
	}
}

func scanBinding(row db.Row) (Binding, error) { return scanBindingWith(row) }

// scanBindingWith scans bindingColumns and then the further columns of a row.
func scanBindingWith(row db.Row, further ...any) (b Binding, err error) {
	err = row.Scan(append(b.fields(), further...)...)
	b.Permissions = inOrder(b.Permissions.On(b.ResourceKind))
	return b, err
}
