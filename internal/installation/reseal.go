package installation

import (
	"context"
	"errors"
	"fmt"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/seal"
)

// reseal puts every sealed value under the next key, in one transaction.
func (in *Installation) reseal(ctx context.Context, next seal.Key) error {
	sealer, err := in.Sealer.Under(next)
	if err != nil {
		return err
	}
	return in.DB.Write(ctx, func(ctx context.Context) error {
		columns, err := in.sealedColumns(ctx)
		if err != nil {
			return err
		}
		for _, column := range columns {
			if err := column.reseal(ctx, in.DB, in.Sealer, sealer); err != nil {
				return fmt.Errorf("the data keeps its old key, because %s.%s could not be sealed again: %w", column.table, column.name, err)
			}
		}
		if err := in.DB.Exec(ctx, `UPDATE installation SET key_check = ?`, sealer.KeyCheck(in.ID)); err != nil {
			return err
		}
		return audit.Record(ctx, in.DB, audit.Event{
			ActorID: access.Host.ID, ActorName: access.Host.Name, Action: "rotate-key", Outcome: audit.Succeeded,
			TargetKind: string(access.KindInstallation), TargetID: access.Installation().ID, TargetName: in.Name,
		})
	})
}

// sealedColumn holds values that are each sealed for their row's primary key.
type sealedColumn struct {
	table, name string
	primaryKey  []string
}

// sealedColumns asks the schema, so that a new table needs no change here.
func (in *Installation) sealedColumns(ctx context.Context) ([]sealedColumn, error) {
	return db.All(ctx, in.DB, func(row db.Row) (c sealedColumn, err error) {
		err = row.Scan(&c.table, &c.name, db.JSON(&c.primaryKey))
		return c, err
	}, `SELECT tables.name, columns.name, (SELECT json_group_array(name) FROM pragma_table_info(tables.name) WHERE pk)
		FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
		WHERE tables.type = 'table' AND columns.name GLOB 'sealed*' ORDER BY 1, 2`)
}

// reseal holds one value at a time, since drafts can be large and many.
func (c sealedColumn) reseal(ctx context.Context, database *db.DB, from, to *seal.Sealer) error {
	if len(c.primaryKey) != 1 {
		return errors.New("its table's primary key is not one column")
	}
	spell := func(query string) string { return fmt.Sprintf(query, c.table, c.name, c.primaryKey[0]) }
	ids, err := db.All(ctx, database, db.Column[string], spell(`SELECT %[3]q FROM %[1]q WHERE %[2]q NOT NULL`))
	if err != nil {
		return err
	}
	for _, id := range ids {
		sealed, err := db.Get(ctx, database, nil, db.Column[[]byte], spell(`SELECT %[2]q FROM %[1]q WHERE %[3]q = ?`), id)
		if err != nil {
			return err
		}
		plain, err := from.Open(id, sealed)
		if err != nil {
			return err
		}
		if err := database.Exec(ctx, spell(`UPDATE %[1]q SET %[2]q = ? WHERE %[3]q = ?`), to.Seal(id, plain), id); err != nil {
			return err
		}
	}
	return nil
}

// scrub rebuilds the database and empties its log, which both hold bytes that
// the old key opens. Being interrupted would leave them there.
func (in *Installation) scrub(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	var blocked bool
	err := in.DB.Exec(ctx, `VACUUM`)
	if err == nil {
		err = in.DB.Writer().QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, new(int), new(int))
	}
	if blocked {
		err = errors.New("another program is reading the database")
	}
	if err != nil {
		return fmt.Errorf("the data has the new key, but old values may be left in its files: %w; mend that and run “berth admin rotate-key” again", err)
	}
	return nil
}
