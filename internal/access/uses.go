package access

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"berth/internal/db"
	"berth/internal/fault"
)

// Use is something that refers to a resource, and so keeps it from being deleted.
type Use struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
	Name string `json:"name"`

	place string
}

const selectUses = `SELECT DISTINCT user_kind, user_id, user_name FROM resource_uses WHERE resource_id = :used`

// Uses lists the users of a resource, Agents first. A user that actor may not
// read has only its kind.
func (c *Control) Uses(ctx context.Context, actor Actor, used Resource, r db.Range) (db.Page[Use], error) {
	// The cursor is a place in the list, since a name or an ID would give a hidden user away.
	page, err := db.Paged(ctx, c.db, r, scanUse, func(u Use) string { return u.place }, `
		SELECT * FROM (SELECT *, format('%09d', row_number() OVER (ORDER BY user_kind, user_name, user_id)) AS place FROM (`+selectUses+`))
		WHERE place > :after ORDER BY place LIMIT :limit`, sql.Named("used", used.ID))
	if err == nil {
		err = c.hideUnreadable(ctx, actor, used.NamespaceID, page.Items)
	}
	if err != nil {
		return db.Page[Use]{}, err
	}
	return page, nil
}

func scanUse(row db.Row) (use Use, err error) {
	err = row.Scan(&use.Kind, &use.ID, &use.Name, &use.place)
	return use, err
}

func (c *Control) hideUnreadable(ctx context.Context, actor Actor, namespaceID string, uses []Use) error {
	for i, use := range uses {
		visible, err := c.Allows(ctx, actor, Read, Resource{use.Kind, namespaceID, use.ID})
		if err != nil {
			return err
		}
		if !visible {
			uses[i] = Use{Kind: use.Kind}
		}
	}
	return nil
}

// Release readies a resource for deletion. If anything uses it, the result is a
// conflict that names the users; otherwise its bindings go.
func (c *Control) Release(ctx context.Context, actor Actor, used Resource) error {
	const named = 5
	// Cut before sorting, since there may be thousands.
	uses, err := db.All(ctx, c.db, scanUse, `SELECT *, '' FROM (`+selectUses+` LIMIT :limit) ORDER BY user_kind, user_name`,
		sql.Named("used", used.ID), sql.Named("limit", named+1))
	if err == nil {
		err = c.hideUnreadable(ctx, actor, used.NamespaceID, uses)
	}
	if err != nil {
		return err
	}
	if len(uses) == 0 {
		return c.db.Exec(ctx, `DELETE FROM access_bindings WHERE scope_id = ?`, used.ID)
	}
	var names []string
	for _, use := range uses[:min(named, len(uses))] {
		names = append(names, use.String())
	}
	if len(uses) > named {
		names = append(names, "and more")
	}
	list := strings.Join(names, ", ")
	if used.Kind == KindNamespace {
		return fault.New(fault.NamespaceNotEmpty, "This Namespace still holds %s. Delete what it holds first", list)
	}
	return fault.New(fault.ResourceConflict, "This %s is used by %s. Change or delete what uses it first", used.Kind.Label(), list)
}

func (u Use) String() string {
	if u.ID == "" {
		return fmt.Sprintf("one %s that you cannot see", u.Kind.Label())
	}
	return fmt.Sprintf("%s “%s”", u.Kind.Label(), u.Name)
}
