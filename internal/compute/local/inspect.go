package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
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
	return agentfs.Size(ctx, root), ctx.Err()
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
