// Package sandbox confines a program with bubblewrap.
//
// The sandbox starts empty and gets an allow-list of mounts, namespaces of its
// own for everything but the network, and no capabilities.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const proofTimeout = 30 * time.Second

// Spec is a program and all that it may see. Paths are absolute, and the same
// inside the sandbox as outside.
type Spec struct {
	Command []string
	// Env is the whole environment, as NAME=value.
	Env []string
	Dir string
	// ReadOnly and Writable add to the system directories.
	ReadOnly, Writable []string
	// Hidden directories appear empty wherever another mount would expose
	// them, apart from the mounts that lie inside them.
	Hidden []string
}

// Sandbox is a bubblewrap program that is known to work on this machine.
type Sandbox struct {
	program string
}

// Prove runs a trivial command in a sandbox, since having bubblewrap is not
// enough: many kernels and containers forbid the namespaces that it needs.
func Prove(ctx context.Context, program string) (*Sandbox, error) {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	args := append(options(Spec{Dir: "/"}), "--", "/bin/sh", "-c", ":")
	proof := exec.CommandContext(ctx, program, args...)
	proof.Env = []string{}
	proof.WaitDelay = time.Second
	// Killed alone in its first moments, bubblewrap leaves a child waiting for it.
	proof.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	proof.Cancel = func() error { return syscall.Kill(-proof.Process.Pid, syscall.SIGKILL) }
	if output, err := proof.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w: %s", program, err, bytes.TrimSpace(output))
	}
	return &Sandbox{program: program}, nil
}

// Command returns the command that runs spec, with an empty environment of its
// own. The caller must start it in a new session, which keeps the program from
// Berth's terminal, and then close its ExtraFiles.
//
// The program's environment goes through a pipe. Any user could read it on the
// command line, and as bubblewrap's environment a variable such as LD_PRELOAD
// would run code before there is a sandbox.
func (s *Sandbox) Command(spec Spec) (*exec.Cmd, error) {
	var variables strings.Builder
	for _, variable := range spec.Env {
		if strings.ContainsRune(variable, 0) {
			// It would end the value and begin an option of bubblewrap's.
			return nil, errors.New("an environment variable contains NUL")
		}
		name, value, _ := strings.Cut(variable, "=")
		variables.WriteString("--setenv\x00" + name + "\x00" + value + "\x00")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer writer.Close()
		_, _ = writer.WriteString(variables.String()) // Fails only if bubblewrap has gone.
	}()

	const firstExtraFile = "3"
	return &exec.Cmd{
		Path:       s.program,
		Args:       slices.Concat([]string{s.program}, options(spec), []string{"--args", firstExtraFile, "--"}, spec.Command),
		Env:        []string{},
		Dir:        "/",
		ExtraFiles: []*os.File{reader},
	}, nil
}

func options(spec Spec) []string {
	return slices.Concat(
		[]string{"--unshare-all", "--share-net", "--cap-drop", "ALL", "--die-with-parent"},
		mountOptions(spec),
		[]string{"--chdir", spec.Dir},
	)
}
