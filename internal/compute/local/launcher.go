package local

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
	"berth/internal/compute/local/sandbox"
	"berth/internal/compute/proctree"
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
	if err := errors.Join(root.RemoveAll(settingsDir), root.Mkdir(settingsDir, agentfs.DirMode)); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(settingsDir, name)
		if err := errors.Join(root.MkdirAll(filepath.Dir(path), agentfs.DirMode), root.WriteFile(path, content, agentfs.FileMode)); err != nil {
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
	p.Installs = append([]string{l.dir.join(settingsDir)}, p.Installs...)
	return l.dir.command(l.sandbox, p.Process)
}

// command returns what runs process as the Agent, in confined unless that is nil.
// marks are further variables by which its processes are known.
func (a agentDir) command(confined *sandbox.Sandbox, process compute.Process, marks ...string) (*exec.Cmd, error) {
	marks = append(a.environment(), marks...)
	var env []string
	for _, name := range slices.Sorted(maps.Keys(process.Env)) {
		env = append(env, name+"="+process.Env[name])
	}
	env = append(env, marks...) // The last of a name wins.
	if confined == nil {
		return &exec.Cmd{Path: process.Command[0], Args: process.Command, Env: env, Dir: a.join(workspaceDir)}, nil
	}
	cmd, err := confined.Command(sandbox.Spec{
		Command:  process.Command,
		Env:      env,
		Dir:      a.join(workspaceDir),
		ReadOnly: process.Installs,
		Writable: []string{a.join(homeDir), a.join(tempDir), a.join(stateDir), a.join(workspaceDir)},
		Hidden:   append(serverHomes(), a.dataDir),
	})
	if err != nil {
		return nil, err
	}
	cmd.Env = marks // Bubblewrap is one of the Agent's processes too.
	return cmd, nil
}

// start starts cmd, which then has its own copy of the files that it was given.
func start(cmd *exec.Cmd) error {
	err := cmd.Start()
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	return err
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
