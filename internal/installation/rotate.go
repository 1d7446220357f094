package installation

import (
	"context"
	"errors"
	"fmt"
	"os"

	"berth/internal/seal"
)

// NewKeyVariable is the environment variable with the key that is to replace
// the one in [KeyVariable].
const NewKeyVariable = "BERTH_NEW_MASTER_KEY"

// RotateKeyFile seals everything with a new key, which replaces [KeyFile]. The
// key is on disk before the database takes it, so a crash at any moment leaves
// one of the two files with the right key, and [Open] finds out which.
func RotateKeyFile(ctx context.Context, dir string) error {
	return alone(ctx, dir, func(in *Installation) error {
		if err := in.unlock(ctx, ""); err != nil {
			return err
		}
		// Replacing the link would bring the key in beside the data, and its target is not Berth's to change.
		if _, err := os.Readlink(in.path(KeyFile)); err == nil {
			return fmt.Errorf("%s is a link, so it is not replaced; set %s to its key and %s to the new one", in.path(KeyFile), KeyVariable, NewKeyVariable)
		}
		next, err := seal.CreateKey(in.path(StagedKeyFile))
		if err != nil {
			return fmt.Errorf("write the new key: %w", err)
		}
		// The staged key stays, because a commit that reports a failure may have reached the disk.
		if err := in.reseal(ctx, next); err != nil {
			return err
		}
		return in.adoptStagedKey(ctx)
	})
}

// RotateKeyVariable moves the data from the value of [KeyVariable] to that of
// [NewKeyVariable]. It can be repeated: already means that an earlier run did it.
func RotateKeyVariable(ctx context.Context, dir, masterKey, newKey string) (already bool, err error) {
	current, currentErr := parseVariable(KeyVariable, masterKey)
	next, nextErr := parseVariable(NewKeyVariable, newKey)
	if err := errors.Join(currentErr, nextErr); err != nil {
		return false, err
	}
	if current == next {
		return false, fmt.Errorf("%s is the same as %s; make a new key with “openssl rand -hex 32”", NewKeyVariable, KeyVariable)
	}
	err = alone(ctx, dir, func(in *Installation) error {
		switch keyCheck, err := in.identify(ctx); {
		case err != nil:
			return err
		case in.unlocks(next, keyCheck):
			already = true
		case in.unlocks(current, keyCheck):
			if err := in.reseal(ctx, next); err != nil {
				return err
			}
		default:
			return fmt.Errorf("neither %s nor %s opens this database. Nothing was changed", KeyVariable, NewKeyVariable)
		}
		return in.scrub(ctx)
	})
	return already, err
}

// alone runs rotate on an existing directory that nobody else has open.
func alone(ctx context.Context, dir string, rotate func(*Installation) error) error {
	if err := requireDatabase(dir); err != nil {
		return err
	}
	in, err := open(ctx, dir, func(in *Installation) error {
		switch isAlone, err := in.keyInUse.TryLock(); {
		case err != nil:
			return fmt.Errorf("lock the data directory: %w", err)
		case !isAlone:
			return fmt.Errorf("a server or another command is using %s; stop it first. Nothing was changed", in.Dir)
		}
		return rotate(in)
	})
	if err != nil {
		return err
	}
	return in.Close()
}

// adoptStagedKey finishes a rotation that has committed. The move comes last, so
// that a crash before it has the next opening scrub again.
func (in *Installation) adoptStagedKey(ctx context.Context) error {
	scrubErr := in.scrub(ctx)
	if err := seal.MoveKey(in.path(StagedKeyFile), in.path(KeyFile)); err != nil {
		return errors.Join(scrubErr, fmt.Errorf("the data has the key in %s; copy it into %s, which could not be replaced: %w", StagedKeyFile, KeyFile, err))
	}
	return scrubErr
}
