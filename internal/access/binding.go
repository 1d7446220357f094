package access

import (
	"context"
	"database/sql"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// The methods in this file are parts of an operation, which has already
// authorized the change that they serve.

// AddPrincipal makes a new identity that holds no Role. Its ID starts with prefix.
func (c *Control) AddPrincipal(ctx context.Context, prefix, name string) (Actor, error) {
	actor := Actor{ID: naming.NewID(prefix), Name: name}
	return actor, c.db.Exec(ctx, `INSERT INTO principals (id, name) VALUES (?, ?)`, actor.ID, name)
}

// RemovePrincipal removes an identity with its bindings and keys.
func (c *Control) RemovePrincipal(ctx context.Context, id string) error {
	return c.db.Exec(ctx, `DELETE FROM principals WHERE id = ?`, id)
}

// Principal returns the actor that a job works for.
func (c *Control) Principal(ctx context.Context, id string) (Actor, error) {
	gone := fault.New(fault.Forbidden, "The account that asked for this no longer exists")
	name, err := db.Get(ctx, c.db, gone, db.Column[string], `SELECT name FROM principals WHERE id = ?`, id)
	return Actor{ID: id, Name: name}, err
}

// Bind gives a subject a Role on scope. Doing so again changes nothing.
func (c *Control) Bind(ctx context.Context, subjectID string, role Role, scope Resource) error {
	return c.db.Exec(ctx, `
		INSERT INTO access_bindings (id, subject_id, role_id, scope_id, namespace_id) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (subject_id, scope_id, role_id) DO NOTHING`,
		naming.NewID("bnd"), subjectID, role, scope.ID, sql.NullString{String: scope.NamespaceID, Valid: scope.NamespaceID != ""})
}

// Scopes lists the IDs of the things on which a subject holds role.
func (c *Control) Scopes(ctx context.Context, subjectID string, role Role) ([]string, error) {
	return db.All(ctx, c.db, db.Column[string], `SELECT scope_id FROM access_bindings WHERE subject_id = ? AND role_id = ? ORDER BY scope_id`, subjectID, role)
}

// Unbind takes from a subject every Role that it holds on scopeID.
func (c *Control) Unbind(ctx context.Context, subjectID, scopeID string) error {
	return c.db.Exec(ctx, `DELETE FROM access_bindings WHERE subject_id = ? AND scope_id = ?`, subjectID, scopeID)
}

// Disarm takes every Role and API key from a subject.
func (c *Control) Disarm(ctx context.Context, subjectID string) error {
	if err := c.db.Exec(ctx, `DELETE FROM api_keys WHERE principal_id = ?`, subjectID); err != nil {
		return err
	}
	return c.db.Exec(ctx, `DELETE FROM access_bindings WHERE subject_id = ?`, subjectID)
}
