package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"berth/internal/compute"
)

// ReadFile implements [compute.Driver].
func (d *Driver) ReadFile(_ context.Context, agentID, name string, limit int) ([]byte, error) {
	_, workspace, err := d.openWorkspace(agentID, name)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	if err := checkPlain(workspace, name); err != nil {
		return nil, err
	}
	// The Agent can swap the file after that check: a link then still stays in
	// the workspace, and a FIFO must not make Berth wait for a writer.
	file, err := workspace.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, cannotUse(workspace, name, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(compute.ErrNotPlainFile, err)
	}
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, compute.ErrTooLarge
	}
	return content, cannotUse(workspace, name, err)
}

// WriteFile implements [compute.Driver]. The content is put together where the
// Agent cannot see it, and the rename that ends the write follows no link.
func (d *Driver) WriteFile(_ context.Context, agentID, name string, content []byte) error {
	dir, workspace, err := d.openWorkspace(agentID, name)
	if err != nil {
		return err
	}
	defer workspace.Close()
	if err := unlessMissing(checkPlain(workspace, name)); err != nil {
		return err
	}
	staging, target := dir.join("incoming."+rand.Text()), filepath.Join(workspace.Name(), name)
	defer os.Remove(staging) // Purge gets what this misses.
	if err := writeDurably(staging, string(content)); err != nil {
		return cannot("write", target, err)
	}
	return cannot("write", target, os.Rename(staging, target))
}

// openWorkspace opens the directory that holds name. It never makes one, since
// the absence of a workspace is what lets it be seeded.
func (d *Driver) openWorkspace(agentID, name string) (agentDir, *os.Root, error) {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return agentDir{}, nil, fmt.Errorf("%q is not the name of a file at the top of the workspace", name)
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
	if info, err := root.Lstat(workspaceDir); err == nil && !info.IsDir() {
		return dir, nil, compute.ErrNotPlainFile
	}
	workspace, err := root.OpenRoot(workspaceDir)
	return dir, workspace, cannotUse(root, workspaceDir, err)
}

func checkPlain(dir *os.Root, name string) error {
	info, err := dir.Lstat(name)
	if err == nil && !info.Mode().IsRegular() {
		return compute.ErrNotPlainFile
	}
	return cannotUse(dir, name, err)
}

// cannotUse leaves a missing file for the caller to explain.
func cannotUse(dir *os.Root, name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return cannot("open", filepath.Join(dir.Name(), name), err)
}
