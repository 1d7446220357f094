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
	"time"

	"github.com/gofrs/flock"

	"berth/internal/db"
	"berth/internal/namespace"
	"berth/internal/naming"
	"berth/internal/seal"
)

// The files of a data directory.
const (
	DatabaseFile = "berth.db"
	KeyFile      = "master.key"
)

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
	Dir       string
	DB        *db.DB
	Sealer    *seal.Sealer
}

// Open opens the data directory, and sets it up if it is new. masterKey is the
// value of [KeyVariable], or empty to use the key file. Open is safe beside a
// running server.
func Open(ctx context.Context, dir, masterKey string) (*Installation, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	// Two commands started together on a new directory would both migrate it.
	opening := flock.New(filepath.Join(dir, "open.lock"))
	if err := opening.Lock(); err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	defer opening.Close()

	in := &Installation{Dir: dir}
	if in.DB, err = openPrivately(ctx, filepath.Join(dir, DatabaseFile)); err != nil {
		return nil, err
	}
	if err := in.unlock(ctx, masterKey); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

// Close closes the database.
func (in *Installation) Close() error { return in.DB.Close() }

// Claim makes this process the directory's only server until release is called
// or the process ends.
func (in *Installation) Claim() (release func() error, err error) {
	lock := flock.New(filepath.Join(in.Dir, "server.lock"))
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

func (in *Installation) unlock(ctx context.Context, masterKey string) error {
	keyCheck, err := db.Get(ctx, in.DB, nil, func(row db.Row) (check []byte, err error) {
		err = row.Scan(&in.ID, &in.Name, &in.PublicURL, &check)
		return check, err
	}, `SELECT id, name, public_url, key_check FROM installation`)
	if err != nil {
		return err
	}
	in.IsNew = keyCheck == nil

	key, source, err := in.findKey(masterKey, in.IsNew)
	if err != nil {
		return err
	}
	if in.Sealer, err = seal.New(key); err != nil {
		return err
	}
	if in.IsNew {
		return in.found(ctx)
	}
	if _, err := in.Sealer.Open(in.ID, keyCheck); err != nil {
		return fmt.Errorf("the master key in %s does not open this database; put back the key that it was made with. Nothing was changed", source)
	}
	return nil
}

func (in *Installation) findKey(masterKey string, mayCreate bool) (key seal.Key, source string, err error) {
	if masterKey != "" {
		if key, err = seal.ParseKey(masterKey); err != nil {
			err = fmt.Errorf("%s: %w", KeyVariable, err)
		}
		return key, KeyVariable, err
	}
	path := filepath.Join(in.Dir, KeyFile)
	key, err = seal.ReadKey(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mayCreate:
		key, err = seal.CreateKey(path)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("the master key %s is missing, and this database cannot be read without it; put the file back or set %s. No new key was made", path, KeyVariable)
	}
	return key, path, err
}

func (in *Installation) found(ctx context.Context) error {
	in.ID, in.Name = naming.NewID("inst"), "Berth"
	return in.DB.Write(ctx, func(ctx context.Context) error {
		err := in.DB.Exec(ctx, `INSERT INTO installation (id, name, key_check, created_at) VALUES (?, ?, ?, ?)`,
			in.ID, in.Name, in.Sealer.Seal(in.ID, nil), time.Now())
		if err != nil {
			return err
		}
		return namespace.CreateDefault(ctx, in.DB)
	})
}
