package local

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"

	"berth/internal/compute/local/proctree"
	"berth/internal/compute/local/sandbox"
)

// launcher is everything needed to run an Agent's programs, again and again.
type launcher struct {
	dir       agentDir
	programs  []program        // By role.
	sandbox   *sandbox.Sandbox // Nil to run without one.
	processes *proctree.Tree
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

// secrets are those of every program, since each can read what another stores.
func (l launcher) secrets() []string {
	var secrets []string
	for _, p := range l.programs {
		secrets = append(secrets, p.Secrets...)
	}
	return secrets
}

func (l launcher) command(p program) (*exec.Cmd, error) {
	if l.sandbox == nil {
		return &exec.Cmd{
			Path: p.Command[0],
			Args: p.Command,
			Env:  l.environment(p),
			Dir:  l.dir.join(workspaceDir),
		}, nil
	}
	cmd, err := l.sandbox.Command(sandbox.Spec{
		Command:  p.Command,
		Env:      l.environment(p),
		Dir:      l.dir.join(workspaceDir),
		ReadOnly: append([]string{l.dir.join(settingsDir)}, p.Installs...),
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
func (l launcher) environment(p program) []string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		variables = append(variables, name+"="+p.Env[name])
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
