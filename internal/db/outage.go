package db

import (
	"errors"
	"slices"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"berth/internal/fault"
)

var outageCodes = []int{
	sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR,
	sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOMEM,
}

// IsOutage reports whether err is the database's own trouble, such as a full disk,
// so that the same statement may succeed later.
func IsOutage(err error) bool {
	const primaryCode = 0xff
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(outageCodes, failure.Code()&primaryCode)
}

// Explain words an outage that nothing else has worded, and returns any other error as it is.
func Explain(err error) error {
	if !IsOutage(err) || !fault.Is(err, fault.Internal) {
		return err
	}
	return fault.New(fault.DependencyUnavailable,
		"Berth cannot use its database, as happens when its disk is full. Try again in a moment, or tell an administrator").Because(err)
}
