// Package pod is the part of the kubernetes driver that runs inside an Agent's
// Pod, as "berth pod", together with what the two halves say to each other.
//
// A Pod outlives an upgrade of Berth, so that format only ever gains fields.
package pod

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"berth/internal/compute/agentfs"
)

// What the runtime image holds.
const (
	Program  = "/usr/local/bin/berth"
	Runtimes = "/opt/berth"
)

// Where the Pod's volumes are mounted.
const (
	Claim    = "/agent"
	Settings = "/etc/berth"
	// LaunchFile holds a container's [Launch], and SeedFile the result of [Pack].
	LaunchFile = "/run/berth/launch/launch.json"
	SeedFile   = "/run/berth/seed/seed.gz"
)

// The Agent's directories.
const (
	Home      = Claim + "/home"
	Temp      = Claim + "/tmp"
	State     = Claim + "/state"
	Workspace = Claim + "/workspace"
)

// Roles are the jobs of "berth pod", by its argument. Each returns an exit status.
var Roles = map[string]func(context.Context) (status int, err error){"run": run, "idle": idle, "answer": answer}

// Pack encodes the first files of a workspace.
func Pack(w io.Writer, files map[string]string) error {
	zipped := gzip.NewWriter(w)
	return errors.Join(json.NewEncoder(zipped).Encode(files), zipped.Close())
}

// prepare makes the Agent's directories, and its workspace if the Pod has a seed.
func prepare() error {
	for _, dir := range []string{Home, Temp, State} {
		if err := os.MkdirAll(dir, agentfs.DirMode); err != nil {
			return err
		}
	}
	packed, err := os.Open(SeedFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer packed.Close()
	return seed(packed)
}

// seed does nothing once the workspace exists.
func seed(packed io.Reader) error {
	if _, err := os.Lstat(Workspace); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	zipped, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	var files map[string]string
	if err := json.NewDecoder(zipped).Decode(&files); err != nil {
		return err
	}
	if err := agentfs.Publish(Workspace, stagingPath(), files); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func stagingPath() string { return filepath.Join(Claim, "incoming."+rand.Text()) }

// environment adds what the driver sets to a process's own variables.
func environment(own map[string]string, marks ...string) []string {
	var env []string
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return append(append(env, "HOME="+Home, "TMPDIR="+Temp), marks...) // The last of a name wins.
}
