// Package namespace keeps the Namespaces that divide an Installation. Every
// Agent, Secret and Configuration lives in one, and refers to no other.
package namespace

import (
	"context"
	"fmt"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/naming"
)

// DefaultName is the name of the Namespace that an Installation starts with.
const DefaultName = "default"

const nameLabel = "Namespace name"

// Namespace is a named group of resources.
type Namespace struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// RequiresGateway forbids handing a model key straight to a runtime.
	RequiresGateway bool      `json:"requiresGateway"`
	CreatedAt       time.Time `json:"createdAt"`
}

// Service holds the operations on Namespaces.
type Service struct {
	DB     *db.DB
	Access *access.Control
	// EmptyTrash queues the purge of a Namespace's deleted Agents.
	EmptyTrash func(ctx context.Context, namespaceID string) error
}

// CreateDefault gives a new Installation its first Namespace.
func CreateDefault(ctx context.Context, database *db.DB) error {
	return insert(ctx, database, naming.NewID("ns"), DefaultName)
}

// Create adds a Namespace.
func (s *Service) Create(ctx context.Context, actor access.Actor, name string) (created Namespace, err error) {
	id := naming.NewID("ns")
	err = s.Access.Change(ctx, actor, access.Create, access.Resource{Kind: access.KindNamespace, ID: id}, func(ctx context.Context) error {
		if err := naming.Check(nameLabel, name); err != nil {
			return err
		}
		if err := insert(ctx, s.DB, id, name); err != nil {
			return err
		}
		created, err = s.find(ctx, id)
		return err
	})
	return created, err
}

// Get returns a Namespace in which actor holds any Role.
func (s *Service) Get(ctx context.Context, actor access.Actor, id string) (Namespace, error) {
	if err := s.Access.Enter(ctx, actor, id); err != nil {
		return Namespace{}, err
	}
	return s.find(ctx, id)
}

var listQuery = `
	SELECT id, name, requires_gateway, created_at FROM namespaces
	WHERE name_key > :after AND ` + access.Enterable("namespaces.id") + `
	ORDER BY name_key LIMIT :limit`

// List returns, by name, the Namespaces in which actor holds any Role.
func (s *Service) List(ctx context.Context, actor access.Actor, r db.Range) (db.Page[Namespace], error) {
	if actor.ID == "" {
		return db.Page[Namespace]{}, access.ErrAnonymous
	}
	return db.Paged(ctx, s.DB.Reusing(), r, scan, func(n Namespace) string { return naming.Key(n.Name) }, listQuery, actor.Param())
}

// Rename changes a Namespace's name.
func (s *Service) Rename(ctx context.Context, actor access.Actor, id, name string) (renamed Namespace, err error) {
	err = s.Access.Change(ctx, actor, access.Update, access.Namespace(id), func(ctx context.Context) error {
		if err := naming.Check(nameLabel, name); err != nil {
			return err
		}
		err := s.DB.Exec(ctx, `UPDATE namespaces SET name = ?, name_key = ? WHERE id = ?`, name, naming.Key(name), id)
		if err != nil {
			return db.IfDuplicate(err, naming.Taken("Namespace", name))
		}
		renamed, err = s.find(ctx, id)
		return err
	})
	return renamed, err
}

// RequireGateway sets whether a Namespace's Agents must use Credential Sources.
// Those that run with a key of their own go on until their next deploy.
func (s *Service) RequireGateway(ctx context.Context, actor access.Actor, id string, required bool) (changed Namespace, err error) {
	err = s.Access.Change(ctx, actor, access.Administer, access.Namespace(id), func(ctx context.Context) error {
		audit.Describe(ctx, "update", fmt.Sprint("Keys kept from Agents: ", required))
		if err := s.DB.Exec(ctx, `UPDATE namespaces SET requires_gateway = ? WHERE id = ?`, required, id); err != nil {
			return err
		}
		changed, err = s.find(ctx, id)
		return err
	})
	return changed, err
}

// Delete removes an empty Namespace, with its bindings, its unfinished drafts and its trash.
func (s *Service) Delete(ctx context.Context, actor access.Actor, id string) error {
	return s.Access.Change(ctx, actor, access.Delete, access.Namespace(id), func(ctx context.Context) error {
		if err := s.Access.Release(ctx, actor, access.Namespace(id)); err != nil {
			return err
		}
		if err := s.EmptyTrash(ctx, id); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM namespaces WHERE id = ?`, id)
	})
}

func (s *Service) find(ctx context.Context, id string) (Namespace, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindNamespace), scan, `SELECT id, name, requires_gateway, created_at FROM namespaces WHERE id = ?`, id)
}

func insert(ctx context.Context, database *db.DB, id, name string) error {
	err := database.Exec(ctx, `INSERT INTO namespaces (id, name, name_key, created_at) VALUES (?, ?, ?, ?)`, id, name, naming.Key(name), time.Now())
	return db.IfDuplicate(err, naming.Taken("Namespace", name))
}

func scan(row db.Row) (n Namespace, err error) {
	err = row.Scan(&n.ID, &n.Name, &n.RequiresGateway, &n.CreatedAt)
	return n, err
}
