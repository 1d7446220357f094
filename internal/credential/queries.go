package credential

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
	table   = "credential_sources"
	columns = `id, namespace_id, name, type, base_url, coalesce(secret_id, ''), state, coalesce(registered_by, ''), coalesce(generation, 0), created_at`
)

// Get describes a source.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Source, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Source(namespaceID, id)); err != nil {
		return Source{}, err
	}
	return s.Find(ctx, namespaceID, id)
}

// Find is [Service.Get] for an operation that has authorized already.
func (s *Service) Find(ctx context.Context, namespaceID, id string) (Source, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindSource), scan, `SELECT `+columns+` FROM `+table+` WHERE namespace_id = ? AND id = ?`, namespaceID, id)
}

// List returns, by name, the sources that actor may read. A search matches part
// of a name or a whole ID.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID, search string, r db.Range) (db.Page[Source], error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindSource, namespaceID, table)
	if err != nil {
		return db.Page[Source]{}, err
	}
	search = naming.Key(strings.TrimSpace(search))
	return db.Paged(ctx, s.DB, r, scan, func(found Source) string { return naming.Key(found.Name) },
		`SELECT `+columns+` FROM `+readable+db.ByName(table, readable, search),
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("search", search))
}

// FreeName returns "<stem> <suffix>", numbered if a source has that name. Call
// it in the transaction that uses it.
func (s *Service) FreeName(ctx context.Context, namespaceID, stem, suffix string) (string, error) {
	return naming.Free(stem, suffix, func(name string) (bool, error) {
		return db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT 1 FROM `+table+` WHERE namespace_id = ? AND name_key = ?`, namespaceID, naming.Key(name))
	})
}

// Uses lists what refers to a source.
func (s *Service) Uses(ctx context.Context, actor access.Actor, namespaceID, id string, r db.Range) (db.Page[access.Use], error) {
	if _, err := s.Get(ctx, actor, namespaceID, id); err != nil {
		return db.Page[access.Use]{}, err
	}
	return s.Access.Uses(ctx, actor, access.Source(namespaceID, id), r)
}

func scan(row db.Row) (s Source, err error) {
	var secretID string
	err = row.Scan(&s.ID, &s.NamespaceID, &s.Name, &s.Type, &s.Config.BaseURL, &secretID, &s.State, &s.registrant.ID, &s.generation, &s.CreatedAt)
	s.Secrets = map[string]secret.Ref{}
	if secretID != "" {
		s.Secrets = s.Type.Holding(secret.RefTo(s.NamespaceID, secretID))
	}
	return s, err
}
