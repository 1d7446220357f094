package proctree

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

const (
	killInterval = 5 * time.Millisecond
	// killTimeout is how long a process may survive SIGKILL before it is reported.
	killTimeout = 10 * time.Second
)

// SurvivorError names the oldest process that SIGKILL did not end.
type SurvivorError struct{ Process }

func (e *SurvivorError) Error() string {
	return fmt.Sprintf("process %d (%s) will not stop", e.PID, e.Name)
}

// Kill returns nil only once no process is left, and fails with a [*SurvivorError]
// if one stays. It sends one round of SIGKILL even if ctx has already ended.
func (t *Tree) Kill(ctx context.Context) error {
	overdue := time.After(killTimeout)
	for {
		live, err := t.List()
		if err != nil || len(live) == 0 {
			return err
		}
		for _, p := range live {
			_ = p.Signal(syscall.SIGKILL) // The next List tells whether it worked.
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-overdue:
			return &SurvivorError{live[0]}
		case <-time.After(killInterval):
		}
	}
}

// CommandMark returns a mark that no process has yet, for a command's environment.
func CommandMark() string { return "BERTH_COMMAND=" + rand.Text() }

// Wait waits for a command that was started with mark, or kills it when ctx ends.
// Either way it then kills all that the command began. How the command itself ended
// is no error, and is left in its ProcessState.
func Wait(ctx context.Context, cmd *exec.Cmd, mark string) error {
	processes := New(mark)
	processes.Adopt(cmd.Process.Pid)
	end := func() error { return processes.Kill(context.WithoutCancel(ctx)) }
	defer context.AfterFunc(ctx, func() { _ = end() })() // The second call reports a failure.

	waited := cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](waited); exited || errors.Is(waited, exec.ErrWaitDelay) || ctx.Err() != nil {
		waited = nil
	}
	return cmp.Or(end(), waited)
}
