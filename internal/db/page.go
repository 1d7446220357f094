package db

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"sort"
	"time"

	"berth/internal/fault"
)

// The number of items on a page.
const (
	DefaultLimit = 50
	MaxLimit     = 500
)

// Range asks for one page of a list. The zero value is the first page.
type Range struct {
	Limit  int
	Cursor string
}

// Page is part of a list. Next is empty on the last page.
type Page[T any] struct {
	Items []T
	Next  string
}

// Paged runs a query that orders its rows by the unique value that key gives,
// starts after :after (empty for the first page) and ends in LIMIT :limit.
// A page therefore costs the same wherever it lies in the list.
func Paged[T any](ctx context.Context, d *DB, r Range, scan func(Row) (T, error), key func(T) string, query string, args ...any) (Page[T], error) {
	limit, after, err := r.bounds()
	if err != nil {
		return Page[T]{}, err
	}
	items, err := All(ctx, d, scan, query, append(args, sql.Named("after", after), sql.Named("limit", limit+1))...)
	return cut(items, limit, key), err
}

// Sifted is [Paged] for a condition that SQL cannot decide. It reads on until it
// has a page of rows to keep, so the query should leave few others. keep may complete its row.
func Sifted[T any](ctx context.Context, d *DB, r Range, scan func(Row) (T, error), key func(T) string, keep func(*T) bool, query string, args ...any) (Page[T], error) {
	limit, after, err := r.bounds()
	if err != nil {
		return Page[T]{}, err
	}
	items := []T{}
	for more := true; more && len(items) <= limit; {
		rows, err := All(ctx, d, scan, query, append(args, sql.Named("after", after), sql.Named("limit", limit+1))...)
		if err != nil {
			return Page[T]{}, err
		}
		if more = len(rows) > limit; more {
			after = key(rows[limit])
		}
		kept := rows[:0]
		for i := range rows {
			if keep(&rows[i]) {
				kept = append(kept, rows[i])
			}
		}
		// Usually the first read is the page, which then needs no copy.
		if len(items) == 0 && len(kept) > 0 {
			items = kept
		} else {
			items = append(items, kept...)
		}
	}
	return cut(items, limit, key), nil
}

// PageOf is [Paged] for a list that is in memory, sorted by key.
func PageOf[T any](items []T, r Range, key func(T) string) (Page[T], error) {
	limit, after, err := r.bounds()
	if err != nil {
		return Page[T]{}, err
	}
	first := sort.Search(len(items), func(i int) bool { return key(items[i]) > after })
	return cut(items[first:], limit, key), nil
}

// KeyOf is a key for [PageOf] that sorts by time, and then by ID.
func KeyOf(t time.Time, id string) string { return t.UTC().Format("20060102150405.000000000") + id }

func (r Range) bounds() (limit int, after string, err error) {
	limit = cmp.Or(r.Limit, DefaultLimit)
	if limit < 1 || limit > MaxLimit {
		return 0, "", fault.Invalid("/limit", "Limit must be between 1 and %d", MaxLimit)
	}
	decoded, err := base64.RawURLEncoding.DecodeString(r.Cursor)
	if err != nil {
		return 0, "", fault.Invalid("/cursor", "Cursor must be one that an earlier page gave. Start again from the first page")
	}
	return limit, string(decoded), nil
}

func cut[T any](items []T, limit int, key func(T) string) Page[T] {
	if len(items) <= limit {
		return Page[T]{Items: items}
	}
	return Page[T]{Items: items[:limit], Next: base64.RawURLEncoding.EncodeToString([]byte(key(items[limit-1])))}
}
