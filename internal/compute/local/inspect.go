package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"berth/internal/compute"
	"berth/internal/compute/logs"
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

	// A directory that Berth may not open is still there.
	if err := dir.check(); err != nil && !errors.Is(err, fs.ErrPermission) {
		return footprint, unlessMissing(err)
	}
	footprint.Remains = append(footprint.Remains, "directory "+dir.path)
	return footprint, nil
}

// Measure implements [compute.Driver].
func (d *Driver) Measure(ctx context.Context, agentID string) (int64, error) {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return 0, err
	}
	root, err := dir.open()
	if err != nil {
		return 0, unlessMissing(err)
	}
	defer root.Close()
	return sizeOf(ctx, root, 0), ctx.Err()
}

// sizeOf adds up the files that can be read; the Agent may be changing them. It
// reads a few entries at a time, so that a huge directory cannot hold it past ctx.
func sizeOf(ctx context.Context, dir *os.Root, depth int) (size int64) {
	const batch = 256
	listing, err := dir.Open(".")
	if err != nil {
		return 0
	}
	defer listing.Close()
	for err == nil && ctx.Err() == nil {
		var entries []fs.FileInfo
		entries, err = listing.Readdir(batch)
		for _, entry := range entries {
			if entry.Mode().IsRegular() {
				size += entry.Size()
			} else if entry.IsDir() && depth < maxOpenDepth && !isMountPoint(listing, entry) {
				size += sizeBelow(ctx, dir, entry.Name(), depth+1)
			}
		}
	}
	return size
}

func sizeBelow(ctx context.Context, dir *os.Root, name string, depth int) int64 {
	child, err := dir.OpenRoot(name)
	if err != nil {
		return 0
	}
	defer child.Close()
	return sizeOf(ctx, child, depth)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
