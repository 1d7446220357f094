package mcpserver

import (
	"context"
	"database/sql"
	"strings"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/naming"
	"berth/internal/secret"
)

const (
	table   = "mcp_servers"
	columns = `id, namespace_id, name, description, url, coalesce(secret_id, ''), coalesce(registered_by, ''), created_at`
)

// Get describes a server.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Server, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Server(namespaceID, id)); err != nil {
		return Server{}, err
	}
	return s.Find(ctx, namespaceID, id)
}

// Find is [Service.Get] for an operation that has authorized already.
func (s *Service) Find(ctx context.Context, namespaceID, id string) (Server, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindServer), scan, `SELECT `+columns+` FROM `+table+` WHERE namespace_id = ? AND id = ?`, namespaceID, id)
}

// List returns, by name, the servers that actor may read. A search matches part
// of a name or a whole ID.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID, search string, r db.Range) (db.Page[Server], error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindServer, namespaceID, table)
	if err != nil {
		return db.Page[Server]{}, err
	}
	search = naming.Key(strings.TrimSpace(search))
	return db.Paged(ctx, s.DB, r, scan, func(found Server) string { return naming.Key(found.Name) },
		`SELECT `+columns+` FROM `+readable+db.ByName(table, readable, search),
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("search", search))
}

// Uses lists the Agents that have a server among their plugins.
func (s *Service) Uses(ctx context.Context, actor access.Actor, namespaceID, id string, r db.Range) (db.Page[access.Use], error) {
	if _, err := s.Get(ctx, actor, namespaceID, id); err != nil {
		return db.Page[access.Use]{}, err
	}
	return s.Access.Uses(ctx, actor, access.Server(namespaceID, id), r)
}

func scan(row db.Row) (s Server, err error) {
	err = row.Scan(&s.ID, &s.NamespaceID, &s.Name, &s.Description, &s.URL, &s.SecretID, &s.registrant.ID, &s.CreatedAt)
	if s.SecretID != "" {
		s.SecretRef = new(secret.RefTo(s.NamespaceID, s.SecretID))
	}
	return s, err
}
