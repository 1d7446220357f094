package local

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"berth/internal/compute"
	"berth/internal/compute/local/proctree"
	"berth/internal/compute/local/sandbox"
	"berth/internal/fault"
)

// launcher is everything needed to run an Agent's process, again and again.
type launcher struct {
	dir       agentDir
	process   compute.Process
	sandbox   *sandbox.Sandbox // Nil to run without one.
	processes *proctree.Tree
}

func checkProcess(process compute.Process) error {
	if len(process.Command) == 0 || !filepath.IsAbs(process.Command[0]) {
		return errors.New("the command must begin with an absolute path")
	}
	if !strings.HasPrefix(process.ReadyPath, "/") {
		return fmt.Errorf("ready path %q must begin with a slash", process.ReadyPath)
	}
	for name := range process.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("file name %q leads out of the settings directory", name)
		}
	}
	for name, value := range process.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fault.New(fault.InvalidRequest, "%q cannot be the name of an environment variable. Rename it", name)
		}
		if strings.ContainsRune(value, 0) {
			return fault.New(fault.InvalidRequest, "The value of %s contains a NUL character. Remove it", name)
		}
	}
	return nil
}

// writeSettings replaces the contents of a stopped Agent's settings directory.
func writeSettings(root *os.Root, files map[string][]byte) error {
	if err := errors.Join(root.RemoveAll(settingsDir), root.Mkdir(settingsDir, privateDir)); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(settingsDir, name)
		if err := errors.Join(root.MkdirAll(filepath.Dir(path), privateDir), root.WriteFile(path, content, privateFile)); err != nil {
			return err
		}
	}
	return nil
}

// openLogs checks the Agent's directories, which its last run may have
// tampered with, and returns the one for the log.
func (l launcher) openLogs() (*os.Root, error) {
	root, err := l.dir.open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := ensureDirs(root, homeDir, tempDir, stateDir, workspaceDir, settingsDir, logsDir); err != nil {
		return nil, err
	}
	return root.OpenRoot(logsDir)
}

func (l launcher) command() (*exec.Cmd, error) {
	if l.sandbox == nil {
		return &exec.Cmd{
			Path: l.process.Command[0],
			Args: l.process.Command,
			Env:  l.environment(),
			Dir:  l.dir.join(workspaceDir),
		}, nil
	}
	cmd, err := l.sandbox.Command(sandbox.Spec{
		Command:  l.process.Command,
		Env:      l.environment(),
		Dir:      l.dir.join(workspaceDir),
		ReadOnly: append([]string{l.dir.join(settingsDir)}, l.process.Installs...),
		Writable: []string{l.dir.join(homeDir), l.dir.join(tempDir), l.dir.join(stateDir), l.dir.join(workspaceDir)},
		Hidden:   append(serverHomes(), l.dir.dataDir),
	})
	if err != nil {
		return nil, err
	}
	cmd.Env = l.dir.environment() // Bubblewrap is one of the Agent's processes too.
	return cmd, nil
}

// environment ends with the driver's variables, since the last of a name wins.
func (l launcher) environment() []string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(l.process.Env)) {
		variables = append(variables, name+"="+l.process.Env[name])
	}
	return append(variables, l.dir.environment()...)
}

// serverHomes returns the home of Berth's user by both accounts, which differ
// under sudo and some service managers.
func serverHomes() []string {
	var homes []string
	if home, err := os.UserHomeDir(); err == nil {
		homes = append(homes, home)
	}
	if self, err := user.Current(); err == nil && self.HomeDir != "" {
		homes = append(homes, self.HomeDir)
	}
	return homes
}
