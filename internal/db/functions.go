package db

import (
	"database/sql/driver"
	"sync"

	"modernc.org/sqlite"

	"berth/internal/naming"
)

// registerFunctions gives queries key_of(text), which is [naming.Key]: SQLite's
// own lower() knows only ASCII. The driver keeps functions for the whole process.
var registerFunctions = sync.OnceValue(func() error {
	return sqlite.RegisterDeterministicScalarFunction("key_of", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, _ := args[0].(string)
		return naming.Key(text), nil
	})
})
