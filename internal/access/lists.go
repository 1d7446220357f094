package access

import (
	"context"
	"database/sql"
	"fmt"

	"berth/internal/db"
)

// Enter returns nil if actor holds any Role in the Namespace, even on a single
// resource.
func (c *Control) Enter(ctx context.Context, actor Actor, namespaceID string) error {
	verdict, err := db.Get(ctx, c.db.Reusing(), nil, scanVerdict,
		`SELECT `+Enterable(":namespace")+`, EXISTS (SELECT 1 FROM namespaces WHERE id = :namespace)`,
		actor.Param(), sql.Named("namespace", namespaceID))
	if err != nil {
		return fmt.Errorf("check access: %w", err)
	}
	return c.enforce(ctx, verdict, actor, Read, Namespace(namespaceID))
}

// Readable guards a list. It returns what to select from in place of table,
// which holds resources of the given kind, so that only the rows that actor may
// read are left. The query binds [Actor.Param] and keeps to :namespace.
func (c *Control) Readable(ctx context.Context, actor Actor, kind Kind, namespaceID, table string) (from string, err error) {
	if err := c.Enter(ctx, actor, namespaceID); err != nil {
		return "", err
	}
	return c.Narrow(ctx, actor, Permission{Read, kind}, namespaceID, table)
}

// Narrow leaves of what [Control.Readable] returned the rows on which actor also holds p.
func (c *Control) Narrow(ctx context.Context, actor Actor, p Permission, namespaceID, from string) (string, error) {
	if holdsAll, err := c.Allows(ctx, actor, p.Action, Resource{Kind: p.Kind, NamespaceID: namespaceID}); err != nil || holdsAll {
		return from, err
	}
	// Start from the actor's few bindings, not from the Namespace's many rows.
	return `(SELECT shared.* FROM (` + Shared(p) + `) CROSS JOIN ` + from + ` AS shared ON shared.id = scope_id)`, nil
}

// Shared is an SQL query for the IDs, as scope_id, of the single resources in
// :namespace on which the actor was given p. The query binds [Actor.Param].
func Shared(p Permission) string {
	if p.Kind != KindConfiguration {
		return givenOn(p.Kind, p)
	}
	return givenOn(p.Kind, p) + ` UNION SELECT part_id FROM resource_parts WHERE whole_id IN (` + givenOn(KindAgent, p) + `)`
}

// givenOn keeps to one kind of scope, so that finding someone's few Secrets does
// not read the binding on each Agent that they own.
func givenOn(scope Kind, p Permission) string {
	return fmt.Sprintf(`SELECT DISTINCT scope_id FROM permissions
		WHERE actor_id = :actor AND namespace_id = :namespace AND scope_kind = '%s' AND action = '%s' AND resource_kind = '%s'`,
		scope, p.Action, p.Kind)
}

// Enterable is an SQL condition: the actor holds a Role in the Namespace whose
// ID is in idColumn. The query binds [Actor.Param].
func Enterable(idColumn string) string {
	return `(EXISTS (SELECT 1 FROM permissions WHERE actor_id = :actor AND scope_id = 'installation' AND resource_kind <> 'installation')
		OR EXISTS (SELECT 1 FROM held_bindings WHERE actor_id = :actor AND namespace_id = ` + idColumn + `))`
}

// Param binds the actor in a query that uses [Control.Readable] or [Enterable].
func (a Actor) Param() sql.NamedArg { return sql.Named("actor", a.ID) }
