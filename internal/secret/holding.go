package secret

import (
	"context"
	"database/sql"
	"slices"

	"berth/internal/access"
	"berth/internal/db"
)

// Holding finds, by value, the oldest Secret that holds each of values. It looks
// only among those that actor may give to an Agent, and so could read anyway.
func (s *Service) Holding(ctx context.Context, actor access.Actor, namespaceID string, values []string) (map[string]Secret, error) {
	found := map[string]Secret{}
	if len(values) == 0 {
		return found, nil
	}
	usable, err := s.usable(ctx, actor, namespaceID)
	if err != nil {
		return nil, err
	}
	type stored struct {
		id     string
		sealed []byte
	}
	all, err := db.All(ctx, s.DB, func(row db.Row) (each stored, err error) {
		err = row.Scan(&each.id, &each.sealed)
		return each, err
	}, `SELECT id, sealed_value FROM `+usable+`
		WHERE namespace_id = :namespace AND id NOT IN (SELECT secret_id FROM protected_secrets WHERE secret_id IS NOT NULL)
		ORDER BY created_at DESC`, actor.Param(), sql.Named("namespace", namespaceID))
	if err != nil {
		return nil, err
	}
	for _, each := range all {
		value, err := s.Sealer.Open(each.id, each.sealed)
		if err == nil && slices.Contains(values, string(value)) {
			found[string(value)], err = s.find(ctx, namespaceID, each.id)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
