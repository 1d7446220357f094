package iam

import (
	"context"
	"database/sql"
	"slices"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/naming"
)

// Holder is someone with access to a resource.
type Holder struct {
	Principal access.Principal `json:"principal"`
	// Permissions are all that Bindings give on the resource. A disabled person
	// gets them back on being enabled.
	Permissions access.Permissions `json:"permissions"`
	// Bindings are the reasons. One whose subject is a group reaches its members.
	Bindings []Binding `json:"bindings"`
}

// reaching is an SQL condition: the binding gives some permission on :id, of :kind, in :namespace.
const reaching = `
	binding.scope_id IN (SELECT 'installation' UNION SELECT :namespace UNION SELECT :id UNION SELECT whole_id FROM resource_parts WHERE part_id = :id)
	AND EXISTS (SELECT 1 FROM role_permissions WHERE role_id = binding.role_id AND CASE :kind
	    WHEN 'installation' THEN 1
	    WHEN 'namespace' THEN resource_kind <> 'installation'
	    ELSE resource_kind = :kind AND action <> 'create' END)`

// Holders answers "who can use this, and why?" for someone who may read target.
// It lists people, groups and service principals by name, and leaves out Agents.
func (s *Service) Holders(ctx context.Context, actor access.Actor, target access.Resource, r db.Range) (db.Page[Holder], error) {
	if err := s.Access.Require(ctx, actor, access.Read, target); err != nil {
		return db.Page[Holder]{}, err
	}
	if err := s.requireExists(ctx, target); err != nil {
		return db.Page[Holder]{}, err
	}
	onTarget := []any{inHome(target), sql.Named("id", target.ID), sql.Named("kind", target.Kind)}
	principals, err := db.Paged(ctx, s.DB, r, access.ScanPrincipal, placeOf, `
		SELECT `+access.PrincipalColumns+` FROM principals
		WHERE id IN (SELECT member_id FROM access_bindings AS binding JOIN memberships USING (subject_id) WHERE `+reaching+`)
		  AND kind IN ('person', 'group', 'service') AND `+afterPlace, onTarget...)
	if err != nil {
		return db.Page[Holder]{}, err
	}
	page := db.Page[Holder]{Items: make([]Holder, len(principals.Items)), Next: principals.Next}
	for i, p := range principals.Items {
		bindings, err := db.All(ctx, s.DB, scanBinding, `
			SELECT `+bindingColumns+` FROM `+bindingTables+` JOIN memberships ON memberships.subject_id = subject.id
			WHERE member_id = :member AND `+reaching+` ORDER BY scope_id <> :id, roles.position DESC, roles.name`,
			append(slices.Clip(onTarget), sql.Named("member", p.ID))...)
		if err != nil {
			return db.Page[Holder]{}, err
		}
		var given access.Permissions
		for _, b := range bindings {
			given = append(given, b.Permissions.On(target.Kind)...)
		}
		page.Items[i] = Holder{Principal: p, Permissions: inOrder(given), Bindings: bindings}
	}
	return page, nil
}

// afterPlace ends a query that pages principals by [placeOf].
const afterPlace = `name_key || char(1) || principals.id > :after ORDER BY name_key, principals.id LIMIT :limit`

func placeOf(p access.Principal) string { return naming.Key(p.Name) + "\x01" + p.ID }

// Holding is a binding as its holder sees it.
type Holding struct {
	Binding
	ResourceName  string `json:"resourceName"`
	NamespaceName string `json:"namespaceName,omitempty"`

	order string
}

// Holdings answers "what can they use, and why?", widest scope first. Anyone may
// ask it of themselves.
func (s *Service) Holdings(ctx context.Context, actor access.Actor, principalID string, r db.Range) (db.Page[Holding], error) {
	if principalID != actor.ID || actor.ID == "" {
		if _, _, err := s.Keep(ctx, actor, principalID); err != nil {
			return db.Page[Holding]{}, err
		}
	}
	return db.Paged(ctx, s.DB, r, func(row db.Row) (h Holding, err error) {
		h.Binding, err = scanBindingWith(row, &h.ResourceName, &h.NamespaceName, &h.order)
		return h, err
	}, func(h Holding) string { return h.order }, `
		SELECT *, format('%d%s %s %s', CASE scope_kind WHEN 'installation' THEN 0 WHEN 'namespace' THEN 1 ELSE 2 END, home, resource, id) AS place FROM (
			SELECT `+bindingColumns+`,
			       coalesce((SELECT name FROM resource_names WHERE resource_names.id = scope_id), scope_id) AS resource,
			       coalesce((SELECT name FROM namespaces WHERE namespaces.id = binding.namespace_id), '') AS home
			FROM `+bindingTables+` JOIN memberships ON memberships.subject_id = subject.id WHERE member_id = :member
		) WHERE place > :after ORDER BY place LIMIT :limit`, sql.Named("member", principalID))
}

// Offer is what someone who administers a resource can choose from to share it.
type Offer struct {
	Subjects []access.Principal
	// Roles are those that the actor holds in full.
	Roles []Role
}

// Offer suggests whom to share scope with, and as what. Someone who does not
// administer its Namespace is shown only those who already have a Role there.
func (s *Service) Offer(ctx context.Context, actor access.Actor, scope access.Resource) (offer Offer, err error) {
	if err := s.Access.Require(ctx, actor, access.Administer, scope); err != nil {
		return offer, err
	}
	seesAll, err := s.Access.Allows(ctx, actor, access.Administer, access.Home(scope.NamespaceID))
	if err != nil {
		return offer, err
	}
	offer.Subjects, err = db.All(ctx, s.DB, access.ScanPrincipal, `
		SELECT `+access.PrincipalColumns+` FROM principals
		WHERE kind IN ('person', 'group', 'service') AND NOT disabled AND coalesce(namespace_id, :namespace) = :namespace
		  AND (:all OR EXISTS (SELECT 1 FROM held_bindings WHERE actor_id = principals.id AND held_bindings.namespace_id = :namespace))
		ORDER BY kind <> 'person', name_key LIMIT :limit`, inHome(scope), sql.Named("all", seesAll), sql.Named("limit", db.MaxLimit))
	if err != nil {
		return offer, err
	}
	held, err := s.Access.Held(ctx, actor, scope)
	if err != nil {
		return offer, err
	}
	roles, err := db.All(ctx, s.DB, scanRole, selectRoles+` ORDER BY place`, inHome(scope))
	offer.Roles = slices.DeleteFunc(roles, func(role Role) bool {
		isLacking := func(p access.Permission) bool { return !slices.Contains(held, p) }
		return role.ID == access.AgentGrant || !role.Suits(scope.Kind) || slices.ContainsFunc(role.Permissions.On(scope.Kind), isLacking)
	})
	return offer, err
}
