package local

import (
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

// Survey is all that is in a data directory and runs from it, whatever the
// database says. Its text is safe to print.
type Survey struct {
	Places, Trash []Entry
	Processes     []Runner
}

// Entry is something among the Agents' directories, or in the trash.
type Entry struct {
	// Path is quoted for a shell.
	Path string
	// AgentID is the Agent that its name points to, if any.
	AgentID string
	// Foreign means that it lacks that Agent's ownership record.
	Foreign bool
	// Unreadable says why the record could not be looked for.
	Unreadable error
}

// Runner is a process that carries an Agent's mark, and stands for its children too.
type Runner struct {
	AgentID string
	// Name is like "process 12 (node)".
	Name string
	// IsCommand tells what [Driver.Exec] began from the Agent's runtime.
	IsCommand bool
}

// Survey looks at the machine and changes nothing.
func (d *Driver) Survey() (s Survey, err error) {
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

func (s storage) entries(parent string, agentOf func(name string) string) ([]Entry, error) {
	listing, err := os.ReadDir(parent)
	if err != nil {
		return nil, cannot("read", parent, unlessMissing(err))
	}
	var entries []Entry
	for _, listed := range listing {
		path := filepath.Join(parent, listed.Name())
		entry := Entry{Path: shellWord(path), Foreign: true}
		if dir, err := s.dirOf(agentOf(listed.Name())); err == nil {
			dir.path = path
			root, err := dir.open()
			entry.AgentID, entry.Foreign = dir.agentID, errors.Is(err, compute.ErrNotManaged)
			switch {
			case err == nil:
				root.Close()
			case errors.Is(err, fs.ErrNotExist):
				continue
			case !entry.Foreign:
				entry.Unreadable = err
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (s storage) runners() ([]Runner, error) {
	prefix := "HOME=" + s.places() + "/"
	marks, err := proctree.Marks(prefix)
	if err != nil {
		return nil, err
	}
	var runners []Runner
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

func (a agentDir) runners() ([]Runner, error) {
	all, err := proctree.New(a.environment()...).List()
	if err != nil {
		return nil, err
	}
	commands, err := proctree.New(a.commandsMark()).List()
	has := func(processes []proctree.Process, pid int) bool {
		return slices.ContainsFunc(processes, func(p proctree.Process) bool { return p.PID == pid })
	}
	var runners []Runner
	for _, p := range all {
		if !has(all, p.Parent) {
			runners = append(runners, Runner{a.agentID, describeProcess(p), has(commands, p.PID)})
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

// Item is something in an Agent's workspace.
type Item struct {
	AgentID, Name string
	// Path is quoted for a shell.
	Path  string
	IsDir bool
}

// InWorkspaces lists what each Agent has in one directory of its workspace. A
// directory that cannot be read, or is a link, counts as empty.
func (d *Driver) InWorkspaces(name string) (items []Item, err error) {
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
			items = append(items, Item{dir.agentID, entry.Name(), shellWord(filepath.Join(workspace.Name(), name, entry.Name())), entry.IsDir()})
		}
		workspace.Close()
	}
	return items, cannot("read", d.storage.places(), unlessMissing(err))
}
