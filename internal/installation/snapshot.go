package installation

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gofrs/flock"

	"berth/internal/db"
)

// Snapshot is a copy of an Installation's database, open for reading.
type Snapshot struct {
	*Installation
	// Format is the last migration that it has had.
	Format int64
	// KeyCheck tells the right master key from any other.
	KeyCheck []byte
}

// TakeSnapshot copies the database of the data directory to the file to, once
// the master key is known to open it. Unlike [Open] it changes nothing, so a
// newer Berth can do it beside an older server.
func TakeSnapshot(ctx context.Context, dir, masterKey, to string) (Snapshot, error) {
	if err := requireDatabase(dir); err != nil {
		return Snapshot{}, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Installation: &Installation{Dir: dir, keyInUse: flock.New(filepath.Join(dir, keyLock))}}
	if err := s.keyInUse.RLock(); err != nil {
		return Snapshot{}, fmt.Errorf("lock the data directory: %w", err)
	}
	if s.DB, s.Format, err = db.Copy(ctx, s.path(DatabaseFile), to); err != nil {
		return Snapshot{}, errors.Join(err, s.keyInUse.Close())
	}
	if err := s.unlockCopy(ctx, masterKey); err != nil {
		return Snapshot{}, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Snapshot) unlockCopy(ctx context.Context, masterKey string) (err error) {
	if s.KeyCheck, err = s.identify(ctx); err != nil {
		return err
	}
	key, source, err := s.findKey(masterKey, false)
	if err != nil {
		return err
	}
	if !s.unlocks(key, s.KeyCheck) {
		return wrongKey(source)
	}
	if s.Format < venueFormat {
		s.Venue = Venue{Driver: LocalDriver}
		return nil
	}
	s.Venue, err = s.readVenue(ctx)
	return err
}
