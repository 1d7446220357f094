package db

import (
	"context"
	"errors"
	"fmt"
)

// Copy writes the database at the absolute path from, as it is at one moment, to
// the new file to. It neither migrates the database nor holds up its writers.
//
// It returns the copy, open for reading only, and its format.
func Copy(ctx context.Context, from, to string) (copied *DB, format int64, err error) {
	if err := registerFunctions(); err != nil {
		return nil, 0, err
	}
	source, err := openPool(from, "mode=ro", 1)
	if err != nil {
		return nil, 0, err
	}
	defer source.Close()
	if _, err := source.ExecContext(ctx, `VACUUM INTO ?`, to); err != nil {
		return nil, 0, fmt.Errorf("copy %s: %w", from, err)
	}

	reader, err := openPool(to, "mode=ro", 2)
	if err != nil {
		return nil, 0, err
	}
	watcher, err := newWatcher(ctx, reader)
	if err != nil {
		return nil, 0, errors.Join(err, reader.Close())
	}
	copied = &DB{writer: reader, reader: reader, watcher: watcher}
	format, err = Get(ctx, copied, nil, Column[int64], `SELECT max(version_id) FROM goose_db_version`)
	if err == nil {
		err = CheckFormat(format)
	}
	if err != nil {
		return nil, 0, errors.Join(fmt.Errorf("%s: %w", from, err), copied.Close())
	}
	return copied, format, nil
}
