package deletion_test

import (
	"context"
	"net/url"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"
)

// brokenDirs holds the data directories whose database refuses writes.
var brokenDirs sync.Map

// A pragma lasts only as long as its connection, which the pool may replace.
func init() {
	sqlite.RegisterConnectionHook(func(conn sqlite.ExecQuerierContext, dsn string) error {
		file, err := url.Parse(dsn)
		if err != nil {
			return err
		}
		if _, broken := brokenDirs.Load(filepath.Dir(file.Path)); broken {
			_, err = conn.ExecContext(context.Background(), `PRAGMA query_only = 1`, nil)
		}
		return err
	})
}

// breakDatabase makes SQLite itself refuse every write.
func (s site) breakDatabase() (mend func()) {
	brokenDirs.Store(s.Installation.Dir, true)
	s.Exec(`PRAGMA query_only = 1`)
	return func() {
		brokenDirs.Delete(s.Installation.Dir)
		s.Exec(`PRAGMA query_only = 0`)
	}
}
