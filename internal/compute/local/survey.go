package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"berth/internal/compute"
	"berth/internal/compute/proctree"
)

var (
	_ compute.Surveyor = (*Driver)(nil)
	_ compute.Machine  = (*Driver)(nil)
)

// Survey implements [compute.Surveyor]. It finds what is in the data directory, and runs from it.
func (d *Driver) Survey(context.Context) (s compute.Survey, err error) {
	if s.Places, err = d.storage.entries(d.storage.places(), func(name string) string { return name }); err != nil {
		return s, err
	}
	s.Trash, err = d.storage.entries(d.storage.trash(), func(name string) string {
		agentID, _, _ := strings.Cut(name, ".")
		return agentID
	})
	if err != nil {
		return s, err
	}
	s.Processes, err = d.storage.runners()
	return s, err
}

func (s storage) places() string { return filepath.Join(s.dataDir, "agents") }

func (s storage) entries(parent string, agentOf func(name string) string) ([]compute.Entry, error) {
	listing, err := os.ReadDir(parent)
	if err != nil {
		return nil, cannot("read", parent, unlessMissing(err))
	}
	var entries []compute.Entry
	for _, listed := range listing {
		path := filepath.Join(parent, listed.Name())
		entry := compute.Entry{Name: shellWord(path), Removal: "rm -rf " + shellWord(path), Foreign: true}
		if dir, err := s.dirOf(agentOf(listed.Name())); err == nil {
			entry.Restorable = path == dir.restorablePath()
			dir.path = path
			root, err := dir.open()
			entry.AgentID, entry.Foreign = dir.agentID, errors.Is(err, compute.ErrNotManaged)
			switch {
			case err == nil:
				root.Close()
			case errors.Is(err, fs.ErrNotExist):
				continue
			case !entry.Foreign:
				entry.Fault = err
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (s storage) runners() ([]compute.Runner, error) {
	prefix := "HOME=" + s.places() + "/"
	marks, err := proctree.Marks(prefix)
	if err != nil {
		return nil, err
	}
	var runners []compute.Runner
	for _, mark := range marks {
		dir, err := s.dirOf(filepath.Dir(strings.TrimPrefix(mark, prefix)))
		if err != nil || !slices.Contains(dir.environment(), mark) {
			continue
		}
		its, err := dir.runners()
		if err != nil {
			return nil, err
		}
		runners = append(runners, its...)
	}
	return runners, nil
}

func (a agentDir) runners() ([]compute.Runner, error) {
	all, err := proctree.New(a.environment()...).List()
	if err != nil {
		return nil, err
	}
	commands, err := proctree.New(a.commandsMark()).List()
	has := func(processes []proctree.Process, pid int) bool {
		return slices.ContainsFunc(processes, func(p proctree.Process) bool { return p.PID == pid })
	}
	var runners []compute.Runner
	for _, p := range all {
		if !has(all, p.Parent) {
			runners = append(runners, compute.Runner{AgentID: a.agentID, Name: describeProcess(p), IsRuntime: !has(commands, p.PID)})
		}
	}
	return runners, err
}

// FindProgram returns the path of a program that Agents' commands can run.
func FindProgram(name string) (path string, found bool) {
	for _, dir := range filepath.SplitList(compute.SearchPath) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, true
		}
	}
	return "", false
}

// InWorkspaces implements [compute.Machine].
func (d *Driver) InWorkspaces(name string) (items []compute.Item, err error) {
	places, err := os.ReadDir(d.storage.places())
	for _, place := range places {
		dir, workspace, err := d.openWorkspace(place.Name(), name)
		if err != nil {
			continue
		}
		var listing []fs.DirEntry
		if info, err := workspace.Lstat(name); err == nil && info.IsDir() {
			listing, _ = fs.ReadDir(workspace.FS(), name)
		}
		for _, entry := range listing {
			path := shellWord(filepath.Join(workspace.Name(), name, entry.Name()))
			items = append(items, compute.Item{AgentID: dir.agentID, Name: entry.Name(), Path: path, IsDir: entry.IsDir()})
		}
		workspace.Close()
	}
	return items, cannot("read", d.storage.places(), unlessMissing(err))
}
