package clustertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

const (
	// patience bounds a wait. It is long because test machines are busy.
	patience     = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
	// keptLog is how much of a program's log goes in the error when it ends.
	keptLog = 4 << 10
)

// process is one of the cluster's programs.
type process struct {
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// startProcess runs a program in dir, with its log there too.
func startProcess(dir, program string, args ...string) (*process, error) {
	log, err := os.OpenFile(filepath.Join(dir, filepath.Base(program)+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...) //nolint:noctx // It outlives the call, until kill.
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = dir, log, log, diesWithParent()
	// No proxy or other setting of the user's applies.
	cmd.Env = []string{"HOME=" + dir, "PATH=" + filepath.Dir(program) + ":/usr/sbin:/usr/bin:/sbin:/bin"}

	p := &process{cmd: cmd, log: log.Name(), ended: make(chan struct{})}
	started := make(chan error)
	go func() {
		defer close(p.ended)
		// To the kernel the parent is this thread, so it must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		_ = cmd.Wait() // The log says more than the status.
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It fails only if the program has ended.
	<-p.ended
}

// failure is nil while the program runs.
func (p *process) failure() error {
	select {
	case <-p.ended:
		log, _ := os.ReadFile(p.log) // The error stands without it.
		return fmt.Errorf("%s ended (%s):\n%s", filepath.Base(p.cmd.Path), p.cmd.ProcessState, log[max(0, len(log)-keptLog):])
	default:
		return nil
	}
}

// launch starts a program that runs as long as the cluster.
func (c *Cluster) launch(program string, args ...string) error {
	p, err := startProcess(c.dir, program, args...)
	if err == nil {
		c.processes = append(c.processes, p)
	}
	return err
}

// killFrom ends the programs that were launched after the first so many, the latest first.
func (c *Cluster) killFrom(first int) {
	for _, each := range slices.Backward(c.processes[first:]) {
		each.kill()
	}
	c.processes = c.processes[:first]
}

// await repeats check until it passes, or one of the cluster's programs ends.
func (c *Cluster) await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		unmet := check(ctx)
		if unmet == nil {
			return nil
		}
		for _, each := range append([]*process{c.apiServer}, c.processes...) {
			if err := each.failure(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w; the logs are in %s", ctx.Err(), unmet, c.dir)
		case <-time.After(pollInterval):
		}
	}
}
