package access

import (
	"context"

	"berth/internal/db"
	"berth/internal/naming"
)

// The methods in this file are parts of an operation, which has already
// authorized the change that they serve.

// Bind gives a subject a Role on scope. Doing so again changes nothing.
func (c *Control) Bind(ctx context.Context, subjectID string, role Role, scope Resource) error {
	return c.db.Exec(ctx, `
		INSERT INTO access_bindings (id, subject_id, role_id, scope_kind, scope_id, namespace_id) VALUES (?, ?, ?, ?, ?, nullif(?, ''))
		ON CONFLICT (subject_id, scope_id, role_id) DO NOTHING`,
		naming.NewID("bnd"), subjectID, role, scope.Kind, scope.ID, scope.NamespaceID)
}

// Scopes lists the IDs of the things on which a subject has a binding.
func (c *Control) Scopes(ctx context.Context, subjectID string) ([]string, error) {
	return db.All(ctx, c.db, db.Column[string], `SELECT DISTINCT scope_id FROM access_bindings WHERE subject_id = ? ORDER BY 1`, subjectID)
}

// Unbind takes from a subject every Role that it holds on scopeID.
func (c *Control) Unbind(ctx context.Context, subjectID, scopeID string) error {
	return c.db.Exec(ctx, `DELETE FROM access_bindings WHERE subject_id = ? AND scope_id = ?`, subjectID, scopeID)
}

// Disarm takes every Role from a subject.
func (c *Control) Disarm(ctx context.Context, subjectID string) error {
	return c.db.Exec(ctx, `DELETE FROM access_bindings WHERE subject_id = ?`, subjectID)
}
