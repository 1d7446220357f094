package soak

import (
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"sync/atomic"
	"syscall"

	"github.com/stretchr/testify/require"
)

// fullDiskWords are those of SQLite, of the system and of Berth.
var fullDiskWords = regexp.MustCompile(`(?i)disk is full|no space left`)

// disk is the file system that holds the data directory.
type disk struct {
	// ballast is the file that takes up its free space.
	ballast string
	// felt is closed when Berth next says that it is full.
	felt atomic.Pointer[chan struct{}]
}

// fill leaves a few pages free, so that any write may be the first to fail.
func (s *site) fill(dice *rand.Rand) (felt <-chan struct{}) {
	if dice.IntN(3) > 0 {
		// SQLite reuses its log, and would otherwise seldom need more room.
		_, err := s.query(`PRAGMA wal_checkpoint(TRUNCATE)`)
		require.NoError(s.t, err)
	}
	met := make(chan struct{})
	s.disk.felt.Store(&met)
	require.NoError(s.t, s.disk.fill(int64(dice.IntN(3)*dice.IntN(40)*os.Getpagesize())))
	return met
}

func (d *disk) fill(spare int64) error {
	ballast, err := os.Create(d.ballast)
	if err != nil {
		return err
	}
	defer ballast.Close()
	var size int64
	for zeros := make([]byte, 1<<20); err == nil; {
		var written int
		written, err = ballast.Write(zeros)
		size += int64(written)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		return err
	}
	return ballast.Truncate(max(0, size-spare))
}

func (d *disk) free() error {
	d.felt.Store(nil)
	return os.Remove(d.ballast)
}

func (d *disk) overhear(text string) {
	if d.felt.Load() == nil || !fullDiskWords.MatchString(text) {
		return
	}
	if felt := d.felt.Swap(nil); felt != nil {
		close(*felt)
	}
}
