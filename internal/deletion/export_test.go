package deletion

import (
	"context"

	"berth/internal/db"
)

// LeftOut names the tables that a restore deliberately does without.
var LeftOut = leftOut

// KeptTables names the tables whose rows go to the trash.
func KeptTables(ctx context.Context, database *db.DB) (names []string, err error) {
	tables, err := keptTables(ctx, database)
	for _, t := range tables {
		names = append(names, t.name)
	}
	return names, err
}
