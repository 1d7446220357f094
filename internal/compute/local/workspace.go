package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"berth/internal/compute/agentfs"
)

// ReadFile implements [compute.Driver].
func (d *Driver) ReadFile(_ context.Context, agentID, name string, limit int) ([]byte, error) {
	_, workspace, err := d.openWorkspace(agentID, name)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	content, err := agentfs.Read(workspace, name, limit)
	return content, cannotUse(workspace, name, err)
}

// WriteFile implements [compute.Driver]. The content is put together where the
// Agent cannot see it.
func (d *Driver) WriteFile(_ context.Context, agentID, name string, content []byte) error {
	dir, workspace, err := d.openWorkspace(agentID, name)
	if err != nil {
		return err
	}
	defer workspace.Close()
	return cannot("write", filepath.Join(workspace.Name(), name), agentfs.Replace(workspace, name, dir.join("incoming."+rand.Text()), content))
}

// openWorkspace opens the directory that holds name. It never makes one, since
// the absence of a workspace is what lets it be seeded.
func (d *Driver) openWorkspace(agentID, name string) (agentDir, *os.Root, error) {
	if err := agentfs.CheckName(name); err != nil {
		return agentDir{}, nil, err
	}
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return dir, nil, err
	}
	root, err := dir.open()
	if err != nil {
		return dir, nil, err
	}
	defer root.Close()
	workspace, err := agentfs.OpenDir(root, workspaceDir)
	return dir, workspace, cannotUse(root, workspaceDir, err)
}

// cannotUse leaves a missing file for the caller to explain.
func cannotUse(dir *os.Root, name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return cannot("open", filepath.Join(dir.Name(), name), err)
}
