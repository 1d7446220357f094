package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
	"berth/internal/compute/proctree"
)

// Trash implements [compute.Driver]. It does not matter whether what an earlier
// call left was ever purged.
func (d *Driver) Trash(ctx context.Context, agentID string) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	unlock, err := d.places.Lock(ctx, agentID)
	if err != nil {
		return err
	}
	defer unlock()
	// A command may have begun since the Agent was stopped.
	if err := killAll(ctx, proctree.New(dir.commandsMark())); err != nil {
		return err
	}
	d.ports.release(holder{agentID, principal})
	d.ports.release(holder{agentID, companion})
	if err := dir.check(); err != nil {
		return unlessMissing(err)
	}
	if err := os.MkdirAll(dir.trash(), agentfs.DirMode); err != nil {
		return cannot("create", dir.trash(), err)
	}
	if err := dir.giveUpRestoring(); err != nil {
		return err
	}
	return move(dir.path, dir.restorablePath())
}

// Restore implements [compute.Driver].
func (d *Driver) Restore(ctx context.Context, agentID string) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	unlock, err := d.places.Lock(ctx, agentID)
	if err != nil {
		return err
	}
	defer unlock()
	if err := dir.check(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Lstat(dir.restorablePath()); err != nil {
		return cmp.Or(cannot("open", dir.restorablePath(), unlessMissing(err)), err)
	}
	if err := os.MkdirAll(filepath.Dir(dir.path), agentfs.DirMode); err != nil {
		return cannot("create", filepath.Dir(dir.path), err)
	}
	return move(dir.restorablePath(), dir.path)
}

// Purge implements [compute.Driver]. It removes all that it can before it
// reports the first thing that it could not.
func (d *Driver) Purge(ctx context.Context, agentID string) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	if err := dir.giveUpRestoring(); err != nil {
		return err
	}
	trash, err := os.OpenRoot(dir.trash())
	if err != nil {
		return cannot("open", dir.trash(), unlessMissing(err))
	}
	defer trash.Close()
	return removeByPrefix(ctx, trash, dir.trashPrefix())
}

// InspectTrash implements [compute.Driver].
func (d *Driver) InspectTrash(_ context.Context, agentID string) (footprint compute.Footprint, err error) {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return footprint, err
	}
	entries, err := os.ReadDir(dir.trash())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), dir.trashPrefix()) {
			footprint.Remains = append(footprint.Remains, "directory "+filepath.Join(dir.trash(), displayable(entry.Name())))
		}
	}
	return footprint, cannot("open", dir.trash(), unlessMissing(err))
}

// restorablePath is where the trash holds the Agent's storage while that is whole.
func (a agentDir) restorablePath() string { return filepath.Join(a.trash(), a.trashPrefix()+"whole") }

// giveUpRestoring gives that storage another name in the trash, so that nothing
// half removed is ever taken for whole.
func (a agentDir) giveUpRestoring() error {
	if _, err := os.Lstat(a.restorablePath()); err != nil {
		return cannot("open", a.restorablePath(), unlessMissing(err))
	}
	aside, err := a.newTrashPath()
	if err != nil {
		return cannot("create", a.trash(), err)
	}
	return move(a.restorablePath(), aside)
}

// move renames a directory, and blames whichever end is in the way.
func move(from, to string) error {
	err := os.Rename(from, to)
	if errors.Is(err, fs.ErrPermission) && obstacle(filepath.Dir(to)) != "" && filepath.Dir(to) != filepath.Dir(from) {
		return cannot("create", to, err)
	}
	return cannot("move", from, err)
}
