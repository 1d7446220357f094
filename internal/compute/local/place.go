package local

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"berth/internal/compute"
)

// Place implements [compute.Driver].
func (d *Driver) Place(ctx context.Context, agentID string) (compute.Placement, error) {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return compute.Placement{}, err
	}
	root, err := dir.open()
	if errors.Is(err, fs.ErrNotExist) {
		if err := dir.create(); err != nil {
			return compute.Placement{}, cannot("create", dir.path, err)
		}
		root, err = dir.open()
	}
	if err != nil {
		return compute.Placement{}, err
	}
	defer root.Close()
	// The workspace is left out: its absence is what lets it be seeded.
	if err := ensureDirs(root, homeDir, tempDir, stateDir); err != nil {
		return compute.Placement{}, err
	}
	port, err := d.nextPort(ctx, holder{agentID, principal})
	if err != nil {
		return compute.Placement{}, err
	}
	companionPort, err := d.nextPort(ctx, holder{agentID, companion})
	if err != nil {
		return compute.Placement{}, err
	}
	return compute.Placement{
		Home:          dir.join(homeDir),
		Temp:          dir.join(tempDir),
		State:         dir.join(stateDir),
		Workspace:     dir.join(workspaceDir),
		Settings:      dir.join(settingsDir),
		Port:          port,
		CompanionPort: companionPort,
		BerthURL:      strings.TrimRight(d.options.BerthURL, "/"),
	}, nil
}

// nextPort lets a working process keep its port, which Start frees in time.
func (d *Driver) nextPort(ctx context.Context, h holder) (int, error) {
	if s := d.supervisorOf(h.agentID); s != nil && s.observe().Phase == compute.Ready && int(h.role) < len(s.programs) {
		return d.ports.of(h), nil
	}
	return d.ports.assign(ctx, h)
}

// SeedWorkspace implements [compute.Driver].
func (d *Driver) SeedWorkspace(_ context.Context, agentID string, files map[string]string) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	root, err := dir.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(workspaceDir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return cannot("create", dir.join(workspaceDir), dir.publish(dir.join(workspaceDir), files))
}
