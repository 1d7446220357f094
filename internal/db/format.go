package db

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"berth/migrations"
)

// Format is the number of the last migration that this binary has.
func Format() int64 {
	names, _ := fs.Glob(migrations.Files, "*.sql") // Fails only for a bad pattern.
	last, _ := goose.NumericComponent(names[len(names)-1])
	return last
}

// CheckFormat refuses data that a later version has migrated, in which this one
// would misread or lose what it does not know of.
func CheckFormat(format int64) error {
	if format > Format() {
		return fmt.Errorf("the data is in format %d, and this Berth knows formats up to %d; use the newer Berth that wrote it, "+
			"or restore a backup from before the upgrade. Nothing was changed", format, Format())
	}
	return nil
}

func migrate(ctx context.Context, writer *sql.DB) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, writer, migrations.Files)
	if err != nil {
		return err
	}
	format, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	if err := CheckFormat(format); err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
