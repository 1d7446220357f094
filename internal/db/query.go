package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// Row is the current row of a query.
type Row interface {
	Scan(dest ...any) error
}

// Exec runs one statement that changes data.
func (d *DB) Exec(ctx context.Context, query string, args ...any) error {
	_, err := d.Changed(ctx, query, args...)
	return err
}

// Changed is [DB.Exec] that also reports whether any row was affected.
func (d *DB) Changed(ctx context.Context, query string, args ...any) (bool, error) {
	result, err := d.exec(ctx, query, args)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Get scans the first row of a query. With no row it returns the zero value
// and missing, which may be nil where the zero value says enough.
func Get[T any](ctx context.Context, d *DB, missing error, scan func(Row) (T, error), query string, args ...any) (T, error) {
	var zero T
	found, err := All(ctx, d, scan, query, args...)
	switch {
	case err != nil:
		return zero, err
	case len(found) == 0:
		return zero, missing
	}
	return found[0], nil
}

// All scans every row of a query. The result is never nil.
func All[T any](ctx context.Context, d *DB, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	if d.reuses {
		return reuse(ctx, query, args, func() ([]T, error) { return scanAll(ctx, d, scan, query, args) })
	}
	return scanAll(ctx, d, scan, query, args)
}

func scanAll[T any](ctx context.Context, d *DB, scan func(Row) (T, error), query string, args []any) ([]T, error) {
	rows, err := d.query(ctx, query, args)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// Column scans a row of one column.
func Column[T any](row Row) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// JSON stores a value as JSON text, or scans such text into a pointer.
func JSON(value any) interface {
	driver.Valuer
	sql.Scanner
} {
	return jsonColumn{value}
}

type jsonColumn struct{ value any }

func (c jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

func (c jsonColumn) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("JSON column holds %T", column)
	}
	return json.Unmarshal([]byte(text), c.value)
}

func (d *DB) exec(ctx context.Context, query string, args []any) (sql.Result, error) {
	statement, err := d.writer.prepared(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(context.WithoutCancel(ctx), args...)
}

// Statements are short, so they run to their end: watching a context would
// cost each of them two goroutines.
func (d *DB) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	statement, err := d.reader.prepared(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(context.WithoutCancel(ctx), args...)
}
