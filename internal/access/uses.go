package access

import (
	"context"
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
}

// Uses lists up to limit users of a resource, Agents first. A user that actor
// may not read has only its kind.
func (c *Control) Uses(ctx context.Context, actor Actor, used Resource, limit int) ([]Use, error) {
	uses, err := db.All(ctx, c.db, func(row db.Row) (use Use, err error) {
		err = row.Scan(&use.Kind, &use.ID, &use.Name)
		return use, err
	}, `
		-- Cut before sorting, since there may be thousands.
		SELECT * FROM (SELECT DISTINCT user_kind, user_id, user_name FROM resource_uses WHERE resource_id = ? LIMIT ?) ORDER BY 1, 3`,
		used.ID, limit)
	if err != nil {
		return nil, err
	}
	for i, use := range uses {
		visible, err := c.Allows(ctx, actor, Read, Resource{use.Kind, used.NamespaceID, use.ID})
		if err != nil {
			return nil, err
		}
		if !visible {
			uses[i] = Use{Kind: use.Kind}
		}
	}
	return uses, nil
}

// Release readies a resource for deletion. If anything uses it, the result is a
// conflict that names the users; otherwise its bindings go.
func (c *Control) Release(ctx context.Context, actor Actor, used Resource) error {
	const named = 5
	uses, err := c.Uses(ctx, actor, used, named+1)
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
