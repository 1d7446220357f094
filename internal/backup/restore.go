package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/installation"
	"berth/internal/seal"
)

// stagingDir is where in the data directory a restore is put together. That
// directory is often a mount point, so it cannot itself be renamed into place.
const stagingDir = ".restoring"

// MasterKey is the key that an Installation had when it was backed up.
type MasterKey struct {
	Text string
	// Source names its file or variable.
	Source string
	// Keep writes it into the data directory.
	Keep bool
}

// Restore makes dir, which must be empty or missing, the data directory that file
// is a backup of. It checks the whole file and the key before it writes anything,
// and the database appears last.
func Restore(ctx context.Context, file, dir string, key MasterKey, warn Warn) (Summary, error) {
	a, err := openVerified(ctx, file, dir, key)
	if err != nil {
		return Summary{}, fmt.Errorf("%w. Nothing was written", err)
	}
	defer a.Close()

	if err := os.MkdirAll(dir, privateDir); err != nil {
		return Summary{}, err
	}
	if dir, err = resolve(dir); err != nil {
		return Summary{}, err
	}
	staging := filepath.Join(dir, stagingDir)
	if err := os.Mkdir(staging, privateDir); err != nil {
		return Summary{}, err
	}
	defer os.RemoveAll(staging)

	u := unpacker{move: move{from: a.DataDir, to: dir}}
	if u.root, err = os.OpenRoot(staging); err != nil {
		return Summary{}, err
	}
	defer u.root.Close()
	if err := u.unpack(ctx, a); err != nil {
		return Summary{}, err
	}
	u.mendCodex(ctx, warn)
	venue, err := adopt(ctx, staging, key, u.move, a.TakenAt)
	if err != nil {
		return Summary{}, err
	}
	if err := u.finishDirs(); err != nil {
		return Summary{}, err
	}
	return Summary{a.TakenAt, u.size, venue}, publish(staging, dir)
}

func openVerified(ctx context.Context, file, dir string, key MasterKey) (*archive, error) {
	if err := requireEmpty(dir); err != nil {
		return nil, err
	}
	master, err := seal.ParseKey(key.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key.Source, err)
	}
	a, err := openArchive(file)
	if err != nil {
		return nil, err
	}
	if err := a.verify(ctx, master, key.Source); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func requireEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != "lost+found" { // A new file system has that.
			return fmt.Errorf("%s is not empty: it has %q; choose a new or empty directory with --data", dir, entry.Name())
		}
	}
	return nil
}

// resolve spells dir as the Agents will know it.
func resolve(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// adopt brings the unpacked database up to date and into its new place.
func adopt(ctx context.Context, staging string, key MasterKey, m move, takenAt time.Time) (installation.Venue, error) {
	in, err := installation.Open(ctx, staging, key.Text)
	if err != nil {
		return installation.Venue{}, err
	}
	err = in.DB.Write(ctx, func(ctx context.Context) error {
		if err := m.mendDatabase(ctx, in.DB); err != nil {
			return err
		}
		return audit.Record(ctx, in.DB, audit.Event{
			ActorID: access.Host.ID, ActorName: access.Host.Name, Action: "restore-backup", Outcome: audit.Succeeded,
			TargetKind: string(access.KindInstallation), TargetID: access.Installation().ID, TargetName: in.Name,
			Detail: "Taken at " + takenAt.Format(time.RFC3339),
		})
	})
	if err := errors.Join(err, in.Close()); err != nil || !key.Keep {
		return in.Venue, err
	}
	return in.Venue, os.WriteFile(filepath.Join(staging, installation.KeyFile), []byte(strings.TrimSpace(key.Text)+"\n"), privateFile)
}

func publish(staging, dir string) error {
	for _, name := range slices.Concat(agentDirs, []string{installation.KeyFile, installation.DatabaseFile}) {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return syncDir(dir)
}
