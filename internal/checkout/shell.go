// Package checkout keeps the clones in an Agent's workspace.
//
// The Agent can write to their hooks and settings, so whatever touches them runs
// through its Compute Driver, in its sandbox, and what comes back is not trusted.
package checkout

import (
	"context"
	"fmt"
	"io"
	"strings"

	"berth/internal/compute"
	"berth/internal/fault"
)

// Limits on what is kept of a script's output, in bytes.
const (
	MaxOutput     = 1 << 20
	maxComplaints = 4 << 10
)

// notFound is the status with which a shell says that it lacks a program.
const notFound = 127

// gitEnvironment keeps git from waiting for a person, and from running what the
// Agent has planted: harmless in its sandbox, but able to spoil the result.
var gitEnvironment = map[string]string{
	"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0",
	"GIT_CONFIG_COUNT": "4",
	"GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": "/dev/null",
	"GIT_CONFIG_KEY_1": "core.fsmonitor", "GIT_CONFIG_VALUE_1": "false",
	// Whatever a script leaves running is killed with it.
	"GIT_CONFIG_KEY_2": "maintenance.auto", "GIT_CONFIG_VALUE_2": "false",
	"GIT_CONFIG_KEY_3": "gc.auto", "GIT_CONFIG_VALUE_3": "0",
}

// Workspace is one Agent's workspace.
type Workspace struct {
	Driver  compute.Driver
	AgentID string
}

// Script is one of Berth's own shell scripts. It begins at the top of the
// workspace and ends at the first command that fails.
type Script struct {
	// Text is a constant. Anything else goes in Args, as "$1" and so on.
	Text  string
	Args  []string
	Stdin io.Reader
	// Progress, if set, also gets the standard error.
	Progress io.Writer
	// Group is its [compute.Command.Group].
	Group string
}

// ExitError is a script that failed.
type ExitError struct {
	Status int
	// Complaints is the end of its standard error.
	Complaints string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("exited with status %d: %s", e.Status, e.Complaints)
}

// Cause picks the line that best says what went wrong: Berth's or the host's own
// words, or else git's.
func (e *ExitError) Cause() string {
	lines := strings.FieldsFunc(e.Complaints, func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		for _, prefix := range []string{"fatal: ", "error: "} {
			if cause, ok := strings.CutPrefix(line, prefix); ok {
				if i > 0 && strings.HasPrefix(lines[i-1], "remote: ") && strings.Contains(cause, "://") {
					cause = strings.TrimPrefix(lines[i-1], "remote: ")
				}
				return strings.TrimRight(cause, ". ")
			}
		}
	}
	if len(lines) == 0 {
		return fmt.Sprintf("it ended with status %d", e.Status)
	}
	return strings.TrimRight(lines[len(lines)-1], ". ")
}

// Run returns up to [MaxOutput] bytes of a script's standard output. A script
// that fails is an [*ExitError].
func (w Workspace) Run(ctx context.Context, script Script) (string, error) {
	output, complaints := &head{limit: MaxOutput}, &Tail{Limit: maxComplaints}
	command := compute.Command{
		Args: append([]string{"sh", "-euc", script.Text, "sh"}, script.Args...), Env: gitEnvironment,
		Group: script.Group, Stdin: script.Stdin, Stdout: output, Stderr: complaints,
	}
	if script.Progress != nil {
		command.Stderr = io.MultiWriter(complaints, script.Progress)
	}
	switch status, err := w.Driver.Exec(ctx, w.AgentID, command); {
	case err != nil:
		return "", err
	case status == notFound:
		return "", fault.New(fault.DependencyUnavailable, "The git program is missing where the Agent runs. Install git there, and try again").
			Because(&ExitError{status, complaints.String()})
	case status != 0:
		return output.kept.String(), &ExitError{status, complaints.String()}
	}
	return output.kept.String(), nil
}
