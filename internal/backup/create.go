package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/zstd"

	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/installation"
	"berth/internal/version"
)

// Locators returns the Locator of a venue's driver, or nil if the Agents' files are
// not in the data directory. A backup then has the database alone.
type Locators func(installation.Venue) compute.Locator

// Create backs the data directory up to file, which appears whole or not at all.
// masterKey is as for [installation.Open]. It is safe beside a running server.
func Create(ctx context.Context, dir, masterKey, file string, locators Locators, warn Warn) (Summary, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return Summary{}, err
	}
	if err := checkReplaceable(file); err != nil {
		return Summary{}, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(file), ".berth-backup-")
	if err != nil {
		return Summary{}, fmt.Errorf("the backup cannot be written in %s: %w", filepath.Dir(file), errors.Unwrap(err))
	}
	defer os.RemoveAll(scratch)

	c := creation{database: filepath.Join(scratch, installation.DatabaseFile), takenAt: time.Now().UTC().Truncate(time.Second), warn: warn}
	if c.Snapshot, err = installation.TakeSnapshot(ctx, dir, masterKey, c.database); err != nil {
		return Summary{}, err
	}
	defer c.Close()
	c.locate = locators(c.Venue)
	partial, err := os.OpenFile(filepath.Join(scratch, "partial"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateFile)
	if err != nil {
		return Summary{}, err
	}
	size, err := c.write(ctx, partial)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return Summary{}, err
	}
	if err := os.Rename(partial.Name(), file); err != nil {
		return Summary{}, err
	}
	return Summary{c.takenAt, size, c.Venue}, syncDir(filepath.Dir(file))
}

// checkReplaceable keeps a slip of the hand from replacing the database, the key or a device.
func checkReplaceable(file string) error {
	info, err := os.Lstat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular() && (info.Size() == 0 || isBackup(file)):
		return nil
	}
	return fmt.Errorf("%s is there already and is not a backup, so it is not replaced; name a new file", file)
}

func isBackup(file string) bool {
	a, err := openArchive(file)
	return err == nil && a.Close() == nil
}

type creation struct {
	installation.Snapshot
	// database is the snapshot's file.
	database string
	takenAt  time.Time
	locate   compute.Locator
	warn     Warn
}

func (c creation) write(ctx context.Context, to io.Writer) (size int64, err error) {
	signer := newSigner(c.Sealer)
	// One core is left to the server.
	compressor, err := zstd.NewWriter(io.MultiWriter(to, signer), zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return 0, err
	}
	p := &packer{tar: tar.NewWriter(compressor), warn: c.warn}
	for _, step := range []func(context.Context, *packer) error{c.addManifest, c.addDatabase, c.addAgents} {
		if err := step(ctx, p); err != nil {
			return 0, err
		}
	}
	if err := errors.Join(p.tar.Close(), compressor.Close()); err != nil {
		return 0, err
	}
	_, err = to.Write(trailer(signer))
	return p.size, err
}

func (c creation) addManifest(ctx context.Context, p *packer) error {
	dataDir, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(manifest{layout, c.Format, version.String(), c.takenAt, dataDir, c.ID, c.KeyCheck}, "", "  ")
	if err != nil {
		return err
	}
	return p.put(ctx, &tar.Header{Name: manifestName, Mode: privateFile, ModTime: c.takenAt, Size: int64(len(text))}, bytes.NewReader(text))
}

func (c creation) addDatabase(ctx context.Context, p *packer) error {
	file, err := os.Open(c.database)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return p.put(ctx, &tar.Header{Name: installation.DatabaseFile, Mode: privateFile, ModTime: c.takenAt, Size: info.Size()}, file)
}

// addAgents stores each Agent's files where the snapshot expects them, even if
// the Agent has been deleted or restored since.
func (c creation) addAgents(ctx context.Context, p *packer) error {
	if c.locate == nil {
		return nil
	}
	type known struct {
		id        string
		isTrashed bool
	}
	agents, err := db.All(ctx, c.DB, func(row db.Row) (a known, err error) {
		err = row.Scan(&a.id, &a.isTrashed)
		return a, err
	}, `SELECT id, false FROM agents UNION ALL SELECT agent_id, true FROM trash WHERE agent_id NOT IN (SELECT id FROM agents)`)
	if err != nil {
		return err
	}
	for _, a := range agents {
		expected, other, err := c.locate(a.id)
		if err != nil {
			return err
		}
		if a.isTrashed {
			expected, other = other, expected
		}
		// A move between two looks would hide it from both, so there is a third.
		if err := p.addTree(ctx, expected, c.Dir, expected, other, expected); err != nil {
			return err
		}
	}
	return nil
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
