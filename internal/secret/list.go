package secret

import (
	"context"
	"database/sql"
	"strings"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/naming"
)

var operating = access.Permission{Action: access.Operate, Kind: access.KindSecret}

// List returns, by name, the Secrets that actor may read. A search matches part
// of a name or a whole ID.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID, search string, r db.Range) (db.Page[Secret], error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindSecret, namespaceID, "secrets")
	if err != nil {
		return db.Page[Secret]{}, err
	}
	return s.list(ctx, actor, namespaceID, readable, search, r)
}

// ListUsable is [Service.List] without the Secrets that actor may not operate.
func (s *Service) ListUsable(ctx context.Context, actor access.Actor, namespaceID, search string, r db.Range) (db.Page[Secret], error) {
	usable, err := s.usable(ctx, actor, namespaceID)
	if err != nil {
		return db.Page[Secret]{}, err
	}
	return s.list(ctx, actor, namespaceID, usable, search, r)
}

// usable is a table of the Secrets that actor may both read and operate.
func (s *Service) usable(ctx context.Context, actor access.Actor, namespaceID string) (string, error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindSecret, namespaceID, "secrets")
	if err != nil {
		return "", err
	}
	return s.Access.Narrow(ctx, actor, operating, namespaceID, readable)
}

// Denied returns the IDs of the Secrets that actor may read but not operate: of
// those given in among, or of the whole Namespace if that is nil.
func (s *Service) Denied(ctx context.Context, actor access.Actor, namespaceID string, among []string) ([]string, error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindSecret, namespaceID, "secrets")
	if err != nil {
		return nil, err
	}
	if usesAll, err := s.Access.Allows(ctx, actor, access.Operate, access.Secret(namespaceID, "")); err != nil || usesAll {
		return []string{}, err
	}
	if among != nil {
		readable = `(SELECT asked.* FROM json_each(:among) CROSS JOIN ` + readable + ` AS asked ON asked.id = value)`
	}
	return db.All(ctx, s.DB, db.Column[string],
		`SELECT id FROM `+readable+` WHERE namespace_id = :namespace AND id NOT IN (`+access.Shared(operating)+`) ORDER BY name_key`,
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("among", db.JSON(among)))
}

func (s *Service) list(ctx context.Context, actor access.Actor, namespaceID, from, search string, r db.Range) (db.Page[Secret], error) {
	search = naming.Key(strings.TrimSpace(search))
	return db.Paged(ctx, s.DB.Reusing(), r, scan, func(found Secret) string { return naming.Key(found.Name) },
		`SELECT `+columns+` FROM `+from+db.ByName("secrets", from, search),
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("search", search))
}
