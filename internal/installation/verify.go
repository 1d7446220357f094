package installation

import (
	"context"
	"fmt"

	"berth/internal/db"
)

// SealedValue is the place of one sealed value.
type SealedValue struct{ Table, ID string }

// Unreadable lists the sealed values that the master key does not open.
func (in *Installation) Unreadable(ctx context.Context) (unreadable []SealedValue, err error) {
	columns, err := in.sealedColumns(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		_, err := db.All(ctx, in.DB, func(row db.Row) (struct{}, error) {
			var (
				id     string
				sealed []byte
			)
			err := row.Scan(&id, &sealed)
			if _, refused := in.Sealer.Open(id, sealed); refused != nil {
				unreadable = append(unreadable, SealedValue{c.table, id})
			}
			return struct{}{}, err
		}, fmt.Sprintf(`SELECT %[3]q, %[2]q FROM %[1]q WHERE %[2]q NOT NULL`, c.table, c.name, c.primaryKey[0]))
		if err != nil {
			return nil, err
		}
	}
	return unreadable, nil
}
