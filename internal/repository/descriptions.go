package repository

import (
	"context"
	"encoding/json"

	"berth/internal/db"
	"berth/internal/naming"
)

// Descriptions returns, by ref, those of some of the [Service.Options], which has authorized the caller.
func (s *Service) Descriptions(ctx context.Context, namespaceID string, among []Option) (map[string]string, error) {
	keys := make([]string, len(among))
	for i, option := range among {
		keys[i] = naming.Key(option.Ref)
	}
	listed, _ := json.Marshal(keys) // They are only text.
	rows, err := db.All(ctx, s.DB.Reusing(), func(row db.Row) (r [2]string, err error) {
		err = row.Scan(&r[0], &r[1])
		return r, err
	}, `SELECT name, description FROM repositories WHERE namespace_id = ? AND name_key IN (SELECT value FROM json_each(?))`, namespaceID, string(listed))
	descriptions := make(map[string]string, len(rows))
	for _, row := range rows {
		descriptions[row[0]] = row[1]
	}
	return descriptions, err
}
