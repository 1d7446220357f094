package db_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/db"
	"berth/internal/fault"
)

func FuzzCursorsLeadThroughAListOnce(f *testing.F) {
	f.Add("a,b,é/+,\xff,b ", "YQ", uint8(1))
	f.Add("a", "not a cursor", uint8(0))
	f.Fuzz(func(t *testing.T, names, cursor string, size uint8) {
		keys := slices.Compact(slices.Sorted(strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' })))
		from := func(cursor string) (db.Page[string], error) {
			return db.PageOf(keys, db.Range{Limit: int(size), Cursor: cursor}, func(key string) string { return key })
		}
		if _, err := from(cursor); err != nil {
			require.Equal(t, "/cursor", fault.From(err).Problems()[0].Path)
		}

		var seen []string
		for cursor, more := "", true; more; {
			page, err := from(cursor)
			require.NoError(t, err)
			seen, cursor, more = append(seen, page.Items...), page.Next, page.Next != ""
		}
		require.Equal(t, keys, seen)
	})
}
