package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"berth/internal/db"
	"berth/internal/installation"
)

const fromBackup = "Stop Berth and put back " + installation.DatabaseFile + " from a backup"

func (d *Doctor) database(ctx context.Context) (seen string, found []Finding, err error) {
	found, err = db.All(ctx, d.db, func(row db.Row) (Finding, error) {
		damage, err := db.Column[string](row)
		return Finding{Problem: "The database is damaged: " + damage, Fix: fromBackup}, err
	}, `SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'`)
	if err != nil {
		return "", nil, err
	}
	dangling, err := db.All(ctx, d.db, func(row db.Row) (Finding, error) {
		var (
			table, parent string
			rows          int
		)
		err := row.Scan(&table, &parent, &rows)
		return Finding{
			Problem: fmt.Sprintf("The table %s has %s to something that is not in %s", table, count(rows, "reference", "references"), parent),
			Fix:     fromBackup + ", or remove the rows that “PRAGMA foreign_key_check” lists",
		}, err
	}, `SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2`)
	return "integrity and foreign keys", append(found, dangling...), err
}

func (d *Doctor) masterKey(ctx context.Context) (seen string, found []Finding, err error) {
	const othersMayRead = 0o044
	path := filepath.Join(d.Installation.Dir, installation.KeyFile)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Mode()&othersMayRead != 0 {
		found = append(found, Finding{
			Problem: "Other users may read " + path, Fix: "Make it private to its owner",
			repair: func(context.Context) error { return os.Chmod(path, 0o600) },
		})
	}
	unreadable, err := d.Installation.Unreadable(ctx)
	for _, value := range unreadable {
		found = append(found, Finding{
			Problem: fmt.Sprintf("The master key does not open the value of %s in the table %s", value.ID, value.Table),
			Fix:     fromBackup + ", or replace or delete the thing with that ID",
		})
	}
	return "every sealed value", found, err
}
