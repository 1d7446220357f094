package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"berth/internal/compute/local/logs"
	"berth/internal/compute/local/proctree"
	"berth/internal/fault"
	"berth/internal/redact"
)

// drainTimeout bounds the wait for the end of a run's output. It is reached
// only if an unsandboxed child escaped its tree with the pipe still open.
const drainTimeout = 5 * time.Second

// run is one life of an Agent's process.
type run struct {
	launcher
	pid int
	// exited closes when the process has ended, and exit then says how.
	exited chan struct{}
	exit   string

	output   *os.File
	recorded chan error
}

func (l launcher) launch() (*run, error) {
	log, err := l.openLogs()
	if err != nil {
		return nil, err
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	// Once the process has its copy, or failed to start, this ends the recording.
	defer input.Close()

	r := &run{launcher: l, exited: make(chan struct{}), output: output, recorded: make(chan error, 1)}
	go func() {
		err := logs.Record(log, output, redact.New(l.process.Secrets...))
		r.recorded <- errors.Join(err, output.Close(), log.Close())
	}()

	cmd, err := l.command()
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = input, input, ownSession()
	started := make(chan error)
	go r.parent(cmd, started)
	if err := <-started; err != nil {
		return nil, fault.New(fault.DependencyUnavailable,
			"Berth cannot run %s. Check that it exists and is executable, then deploy again", cmd.Path).Because(err)
	}
	return r, nil
}

// parent starts cmd and waits for it, all on one thread. The kernel kills the
// process when the thread that started it ends, and Go is free to end any
// thread that is not locked to a live goroutine.
func (r *run) parent(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	err := cmd.Start()
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	if err != nil {
		started <- err
		return
	}
	r.pid = cmd.Process.Pid
	r.processes.Adopt(r.pid)
	started <- nil

	r.exit = r.describeExit(cmd.Wait())
	close(r.exited)
}

func (r *run) describeExit(waited error) string {
	var status syscall.WaitStatus
	if failure, ok := errors.AsType[*exec.ExitError](waited); ok {
		status = failure.Sys().(syscall.WaitStatus)
	}
	signal := status.Signal()
	if r.sandbox != nil && status.Exited() {
		signal = syscall.Signal(status.ExitStatus() - 128) // Bubblewrap reports a signal as a shell does.
	}
	if name := unix.SignalName(signal); name != "" {
		return "was ended by " + name
	}
	return fmt.Sprintf("exited with status %d", status.ExitStatus())
}

// whileAlive returns a context that also ends when the process does.
func (r *run) whileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-r.exited:
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// terminate asks the runtime to exit, and gives it grace to do so.
func (r *run) terminate(grace time.Duration) {
	target, ok := r.findRuntime()
	if !ok || target.Signal(syscall.SIGTERM) != nil {
		return
	}
	select {
	case <-r.exited:
	case <-time.After(grace):
	}
}

// findRuntime looks past bubblewrap, which would answer SIGTERM by killing the
// sandbox. Its child is the sandbox's init, whose oldest child is the runtime.
func (r *run) findRuntime() (proctree.Process, bool) {
	live, _ := r.processes.List() // The kill that follows reports a failure.
	at := slices.IndexFunc(live, func(p proctree.Process) bool { return p.PID == r.pid })
	if r.sandbox != nil {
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

// finishLog waits until the output of the ended run is all stored.
func (r *run) finishLog() error {
	_ = r.output.SetReadDeadline(time.Now().Add(drainTimeout)) // Fails only if the recording is over.
	return <-r.recorded
}
