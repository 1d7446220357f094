package local

import (
	"context"
	"os"

	"berth/internal/compute/local/proctree"
)

// Trash implements [compute.Driver]. Each call uses a new name in the trash,
// so it does not matter whether an earlier one was ever purged.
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
	root, err := dir.open()
	if err != nil {
		return unlessMissing(err)
	}
	defer root.Close()
	target, err := dir.newTrashPath()
	if err != nil {
		return cannot("create", dir.trash(), err)
	}
	return cannot("move", dir.path, os.Rename(dir.path, target))
}

// Purge implements [compute.Driver]. It removes all that it can before it
// reports the first thing that it could not.
func (d *Driver) Purge(ctx context.Context, agentID string) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	trash, err := os.OpenRoot(dir.trash())
	if err != nil {
		return cannot("open", dir.trash(), unlessMissing(err))
	}
	defer trash.Close()
	return removeByPrefix(ctx, trash, dir.trashPrefix())
}
