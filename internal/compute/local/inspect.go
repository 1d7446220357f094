package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"berth/internal/compute"
	"berth/internal/compute/local/logs"
)

// Logs implements [compute.Driver].
func (d *Driver) Logs(_ context.Context, agentID, cursor string) (compute.LogPage, error) {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return compute.LogPage{}, err
	}
	root, err := dir.open()
	if err != nil {
		return compute.LogPage{}, unlessMissing(err)
	}
	defer root.Close()
	log, err := root.OpenRoot(logsDir)
	if err != nil {
		return compute.LogPage{}, unlessMissing(err)
	}
	defer log.Close()
	return logs.Read(log, cursor)
}

// Inspect implements [compute.Driver].
func (d *Driver) Inspect(ctx context.Context, agentID string) (compute.Footprint, error) {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return compute.Footprint{}, err
	}
	live, err := d.processesOf(dir).List()
	if err != nil {
		return compute.Footprint{}, err
	}
	var footprint compute.Footprint
	for _, p := range live {
		footprint.Remains = append(footprint.Remains, describeProcess(p))
	}
	// Once the Agent has no process, whoever listens on its port is a stranger.
	for _, role := range []role{principal, companion} {
		if port := d.ports.of(holder{agentID, role}); port != 0 && len(live) > 0 && isListening(ctx, port) {
			footprint.Remains = append(footprint.Remains, fmt.Sprintf("port %d", port))
		}
	}

	root, err := dir.open()
	if err != nil {
		return footprint, unlessMissing(err)
	}
	defer root.Close()
	footprint.Remains = append(footprint.Remains, "directory "+dir.path)
	footprint.Bytes, err = sizeOf(ctx, root)
	return footprint, err
}

// sizeOf adds up the files that can be read; the Agent may be changing them.
func sizeOf(ctx context.Context, root *os.Root) (int64, error) {
	var size int64
	err := fs.WalkDir(root.FS(), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return ctx.Err()
	})
	return size, err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
