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
	if readsAll, err := c.Allows(ctx, actor, Read, Resource{Kind: kind, NamespaceID: namespaceID}); err != nil || readsAll {
		return table, err
	}
	// Start from the actor's few bindings, not from the Namespace's many rows.
	return `(SELECT shared.* FROM (
		SELECT DISTINCT scope_id FROM permissions
		WHERE subject_id = :actor AND namespace_id = :namespace AND action = 'read' AND resource_kind = '` + string(kind) + `'
	) CROSS JOIN ` + table + ` AS shared ON shared.id = scope_id)`, nil
}

// Enterable is an SQL condition: the actor holds a Role in the Namespace whose
// ID is in idColumn. The query binds [Actor.Param].
func Enterable(idColumn string) string {
	return `(EXISTS (SELECT 1 FROM permissions WHERE subject_id = :actor AND scope_id = 'installation' AND action = 'read' AND resource_kind = 'namespace')
		OR EXISTS (SELECT 1 FROM access_bindings WHERE subject_id = :actor AND namespace_id = ` + idColumn + `))`
}

// Param binds the actor in a query that uses [Control.Readable] or [Enterable].
func (a Actor) Param() sql.NamedArg { return sql.Named("actor", a.ID) }
