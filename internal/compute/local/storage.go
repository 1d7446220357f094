package local

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
)

// The parts of an Agent's directory. The Agent can write to the first four,
// read its settings, and not see the rest.
const (
	homeDir      = "home"
	tempDir      = "tmp"
	stateDir     = "state"
	workspaceDir = "workspace"
	settingsDir  = "settings"
	logsDir      = "logs"
	recordFile   = "owner.json"
)

// storage is the driver's part of the data directory.
type storage struct{ dataDir string }

func (s storage) trash() string { return filepath.Join(s.dataDir, "trash") }

// dirOf is the only way from an ID to a path, so no ID can lead elsewhere.
func (s storage) dirOf(agentID string) (agentDir, error) {
	if err := compute.CheckID(agentID); err != nil {
		return agentDir{}, err
	}
	return agentDir{s, agentID, filepath.Join(s.dataDir, "agents", agentID)}, nil
}

// agentDir is the place of one Agent's storage, whatever is there now.
type agentDir struct {
	storage
	agentID string
	path    string
}

func (a agentDir) join(part string) string { return filepath.Join(a.path, part) }

// environment is the variables that the driver sets. They are unique to the
// Agent, which makes them the mark by which its processes are known.
func (a agentDir) environment() []string {
	return []string{"HOME=" + a.join(homeDir), "TMPDIR=" + a.join(tempDir)}
}

// trashPrefix begins the name of everything that the Agent has in the trash.
func (a agentDir) trashPrefix() string { return a.agentID + "." }

// newTrashPath returns an unused path in the trash.
func (a agentDir) newTrashPath() (string, error) {
	return filepath.Join(a.trash(), a.trashPrefix()+rand.Text()), os.MkdirAll(a.trash(), agentfs.DirMode)
}

// record is the proof that Berth made a directory, and for whom.
type record struct {
	ManagedBy string `json:"managedBy"`
	AgentID   string `json:"agentId"`
}

func (a agentDir) record() record { return record{ManagedBy: "berth", AgentID: a.agentID} }

// open returns the directory once it is known to be this Agent's. It fails
// with [fs.ErrNotExist] if nothing is there, and with [compute.ErrNotManaged]
// if something else is.
func (a agentDir) open() (*os.Root, error) {
	info, err := os.Lstat(a.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil {
		return nil, cannot("open", a.path, err)
	}
	if !info.IsDir() {
		return nil, a.notManaged()
	}
	root, err := os.OpenRoot(a.path)
	if err != nil {
		return nil, cannot("open", a.path, err)
	}
	if err := a.checkRecord(root); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

// check is [agentDir.open] for its error alone.
func (a agentDir) check() error {
	root, err := a.open()
	if err != nil {
		return err
	}
	return root.Close()
}

func (a agentDir) checkRecord(root *os.Root) error {
	const maxRecordBytes = 4 << 10
	info, err := root.Lstat(recordFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (!info.Mode().IsRegular() || info.Size() > maxRecordBytes) {
		return a.notManaged()
	}
	content, err := root.ReadFile(recordFile)
	if err != nil {
		return cannot("read", a.join(recordFile), err)
	}
	var found record
	if json.Unmarshal(content, &found) != nil || found != a.record() {
		return a.notManaged()
	}
	return nil
}

func (a agentDir) notManaged() error { return &compute.ForeignError{What: "directory " + a.path} }

// create makes the directory together with its record.
func (a agentDir) create() error {
	content, err := json.Marshal(a.record())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(a.path), agentfs.DirMode); err != nil {
		return err
	}
	return a.publish(a.path, map[string]string{recordFile: string(content) + "\n"})
}

// publish makes a directory of files appear at path in one step. It is put
// together in the trash, so whatever a crash leaves is purged with the Agent.
func (a agentDir) publish(path string, files map[string]string) error {
	staging, err := a.newTrashPath()
	if err != nil {
		return err
	}
	return agentfs.Publish(path, staging, files)
}

func ensureDirs(root *os.Root, names ...string) error {
	for _, name := range names {
		if err := ensureDir(root, name); err != nil {
			return cannot("prepare", filepath.Join(root.Name(), name), err)
		}
	}
	return nil
}

// ensureDir makes name a real, usable directory. An Agent may have taken away
// the permissions or, without a sandbox, left a link in its place.
func ensureDir(root *os.Root, name string) error {
	if info, err := root.Lstat(name); err == nil {
		if info.IsDir() {
			return root.Chmod(name, info.Mode().Perm()|agentfs.DirMode)
		}
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	return root.Mkdir(name, agentfs.DirMode)
}
