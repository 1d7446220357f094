package local

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"berth/internal/compute"
	"berth/internal/compute/proctree"
	"berth/internal/fault"
)

// child is the process of one program in a run.
type child struct {
	run    *run
	role   role
	pid    int
	output *os.File
	exited chan struct{}
}

func (r *run) startChild(p program) (*child, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close() // The process has its own copy, whose closing ends the output.
	cmd, err := r.command(p)
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = input, input, ownSession()

	c := &child{run: r, role: p.role, output: output, exited: make(chan struct{})}
	started := make(chan error)
	go c.parent(cmd, started)
	if err := <-started; err != nil {
		return nil, fault.New(fault.DependencyUnavailable,
			"Berth cannot run %s. Check that it exists and is executable, then deploy again", cmd.Path).
			Because(errors.Join(err, output.Close()))
	}
	return c, nil
}

// parent starts cmd and waits for it, all on one thread. The kernel kills the
// process when the thread that started it ends, and Go is free to end any
// thread that is not locked to a live goroutine.
func (c *child) parent(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := start(cmd); err != nil {
		started <- err
		return
	}
	c.pid = cmd.Process.Pid
	c.run.processes.Adopt(c.pid)
	started <- nil

	exit := c.describeExit(cmd.Wait())
	if c.role == companion {
		exit = "lost its companion process, which " + exit
	}
	c.run.end(errors.New(exit))
	close(c.exited)
}

func (c *child) describeExit(waited error) string {
	var status syscall.WaitStatus
	if failure, ok := errors.AsType[*exec.ExitError](waited); ok {
		status = failure.Sys().(syscall.WaitStatus)
	}
	return compute.Ending(compute.ShellStatus(status))
}

// terminate asks the runtime to exit, and waits until it has or ctx ends.
func (c *child) terminate(ctx context.Context) {
	target, ok := c.findRuntime()
	if !ok || target.Signal(syscall.SIGTERM) != nil {
		return
	}
	select {
	case <-c.exited:
	case <-ctx.Done():
	}
}

// findRuntime looks past bubblewrap, which would answer SIGTERM by killing the
// sandbox. Its child is the sandbox's init, whose oldest child is the runtime.
func (c *child) findRuntime() (proctree.Process, bool) {
	live, _ := c.run.processes.List() // The kill that follows reports a failure.
	at := slices.IndexFunc(live, func(p proctree.Process) bool { return p.PID == c.pid })
	if c.run.sandbox != nil {
		at = oldestChild(live, oldestChild(live, at))
	}
	if at < 0 {
		return proctree.Process{}, false
	}
	return live[at], true
}

// oldestChild takes and returns an index into live, or -1.
func oldestChild(live []proctree.Process, parent int) int {
	if parent < 0 {
		return -1
	}
	return slices.IndexFunc(live, func(p proctree.Process) bool { return p.Parent == live[parent].PID })
}
