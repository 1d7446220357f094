// Package installation opens a data directory: its database, and the master
// key that belongs to it.
package installation

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"berth/internal/db"
	"berth/internal/seal"
)

// The files of a data directory.
const (
	DatabaseFile = "berth.db"
	KeyFile      = "master.key"
	// StagedKeyFile holds the next key while a rotation is under way.
	StagedKeyFile = "master.key.new"
)

const keyLock = "key.lock"

// KeyVariable is the environment variable that can stand in for [KeyFile].
const KeyVariable = "BERTH_MASTER_KEY"

// Installation is an open data directory.
type Installation struct {
	ID   string
	Name string
	// IsNew means that this opening set the directory up.
	IsNew bool
	// PublicURL is where the last server was reached, for links made beside it.
	PublicURL string
	// Venue is where the last server had its Agents.
	Venue  Venue
	Dir    string
	DB     *db.DB
	Sealer *seal.Sealer

	// keyInUse is shared by all who have the directory open, so that the master
	// key does not change under them.
	keyInUse *flock.Flock
}

// Open opens the data directory, and sets it up if it is new. masterKey is the
// value of [KeyVariable], or empty to use the key file. Open is safe beside a
// running server.
func Open(ctx context.Context, dir, masterKey string) (*Installation, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	return open(ctx, dir, func(in *Installation) error {
		if err := in.keyInUse.RLock(); err != nil {
			return fmt.Errorf("lock the data directory: %w", err)
		}
		return in.unlock(ctx, masterKey)
	})
}

// open opens the database and runs prepare, while other openings wait.
func open(ctx context.Context, dir string, prepare func(*Installation) error) (*Installation, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// Two commands started together on a new directory would both migrate it, and
	// one started during a rotation would take that for an interrupted one.
	opening := flock.New(filepath.Join(dir, "open.lock"))
	if err := opening.Lock(); err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	defer opening.Close()

	in := &Installation{Dir: dir, keyInUse: flock.New(filepath.Join(dir, keyLock))}
	if in.DB, err = openPrivately(ctx, in.path(DatabaseFile)); err != nil {
		return nil, err
	}
	if err := prepare(in); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	if in.Venue, err = in.readVenue(ctx); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

// requireDatabase keeps a command from setting up a mistyped directory.
func requireDatabase(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, DatabaseFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no Installation in %s; pass its directory with --data", dir)
	}
	return nil
}

// Close closes the database.
func (in *Installation) Close() error { return errors.Join(in.DB.Close(), in.keyInUse.Close()) }

func (in *Installation) path(name string) string { return filepath.Join(in.Dir, name) }

// Claim makes this process the directory's only server until release is called
// or the process ends.
func (in *Installation) Claim() (release func() error, err error) {
	lock := flock.New(in.path("server.lock"))
	switch claimed, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the data directory: %w", err)
	case !claimed:
		return nil, fmt.Errorf("another Berth is already serving %s; stop it, or choose another directory with --data", in.Dir)
	}
	return lock.Close, nil
}

// RememberPublicURL sets PublicURL for this and later openings.
func (in *Installation) RememberPublicURL(ctx context.Context, publicURL string) error {
	in.PublicURL = publicURL
	return in.DB.Exec(ctx, `UPDATE installation SET public_url = ?`, publicURL)
}

// openPrivately makes a new database file itself, because SQLite would let
// everyone read it. The journal files take their mode from this one.
func openPrivately(ctx context.Context, path string) (*db.DB, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create the database: %w", err)
	}
	return db.Open(ctx, path)
}
