package installation

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"berth/internal/db"
	"berth/internal/namespace"
	"berth/internal/naming"
	"berth/internal/seal"
)

// unlock sets Sealer. With a key file it also settles an interrupted rotation:
// whichever key opens the database is the one to keep.
func (in *Installation) unlock(ctx context.Context, masterKey string) error {
	keyCheck, err := in.identify(ctx)
	if err != nil {
		return err
	}
	in.IsNew = keyCheck == nil

	staged, stagedErr := seal.ReadKey(in.path(StagedKeyFile))
	interrupted := stagedErr == nil && masterKey == ""
	key, source, err := in.findKey(masterKey, in.IsNew)
	switch {
	case err == nil && in.IsNew:
		return in.found(ctx, key)
	case err == nil && in.unlocks(key, keyCheck):
		if interrupted {
			return os.Remove(in.path(StagedKeyFile))
		}
		return nil
	case interrupted && in.unlocks(staged, keyCheck):
		return in.adoptStagedKey(ctx)
	case err != nil:
		return err
	case !errors.Is(stagedErr, fs.ErrNotExist):
		return fmt.Errorf("the master key in %s does not open this database; an interrupted rotation left %s, which may hold the right one. Nothing was changed", source, in.path(StagedKeyFile))
	}
	return wrongKey(source)
}

func wrongKey(source string) error {
	return fmt.Errorf("the master key in %s does not open this database; put back the key that it was last used with. Nothing was changed", source)
}

// identify reads the Installation's own row. A new directory has no key check.
func (in *Installation) identify(ctx context.Context) (keyCheck []byte, err error) {
	return db.Get(ctx, in.DB, nil, func(row db.Row) (check []byte, err error) {
		err = row.Scan(&in.ID, &in.Name, &in.PublicURL, &check)
		return check, err
	}, `SELECT id, name, public_url, key_check FROM installation`)
}

// unlocks reports whether key is the database's, and if so sets Sealer.
func (in *Installation) unlocks(key seal.Key, keyCheck []byte) bool {
	sealer, err := seal.Unlock(key, in.ID, keyCheck)
	if err == nil {
		in.Sealer = sealer
	}
	return err == nil
}

func (in *Installation) findKey(masterKey string, mayCreate bool) (key seal.Key, source string, err error) {
	if masterKey != "" {
		key, err = parseVariable(KeyVariable, masterKey)
		return key, KeyVariable, err
	}
	path := in.path(KeyFile)
	key, err = seal.ReadKey(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mayCreate:
		key, err = seal.CreateKey(path)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("the master key %s is missing, and this database cannot be read without it; put the file back or set %s. No new key was made", path, KeyVariable)
	}
	return key, path, err
}

func parseVariable(name, value string) (seal.Key, error) {
	key, err := seal.ParseKey(value)
	if err != nil {
		return key, fmt.Errorf("%s: %w", name, err)
	}
	return key, nil
}

func (in *Installation) found(ctx context.Context, key seal.Key) (err error) {
	if in.Sealer, err = seal.New(key); err != nil {
		return err
	}
	in.ID, in.Name = naming.NewID("inst"), "Berth"
	return in.DB.Write(ctx, func(ctx context.Context) error {
		err := in.DB.Exec(ctx, `INSERT INTO installation (id, name, key_check, created_at) VALUES (?, ?, ?, ?)`,
			in.ID, in.Name, in.Sealer.KeyCheck(in.ID), time.Now())
		if err != nil {
			return err
		}
		return namespace.CreateDefault(ctx, in.DB)
	})
}
