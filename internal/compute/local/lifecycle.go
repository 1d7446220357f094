package local

import (
	"context"
	"errors"
	"fmt"
	"net"

	"berth/internal/compute"
	"berth/internal/compute/proctree"
)

var errClosed = errors.New("the driver is closed")

// Start implements [compute.Driver]. The Agent must have been placed by this
// Driver. A process that is refused leaves the running one alone.
func (d *Driver) Start(ctx context.Context, agentID string, process compute.Process) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	if err := process.Check(); err != nil {
		return err
	}
	programs := d.programsOf(agentID, process)
	confined, err := d.isolation.decide(ctx, nil)
	if err != nil {
		return err
	}
	root, err := dir.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if programs[principal].port == 0 {
		return fmt.Errorf("start %s: it has not been placed", agentID)
	}

	if err := d.Stop(ctx, agentID); err != nil {
		return err
	}
	if err := writeSettings(root, process.AllFiles()); err != nil {
		return cannot("write", dir.join(settingsDir), err)
	}
	return d.supervise(newSupervisor(d.options, launcher{
		dir:       dir,
		programs:  programs,
		sandbox:   confined.sandbox,
		processes: d.processesOf(dir),
	}))
}

// supervise registers s before anything runs, so that Close cannot miss it.
func (d *Driver) supervise(s *supervisor) error {
	d.mu.Lock()
	if d.closed {
		d.mu.Unlock()
		return errClosed
	}
	d.supervisors[s.dir.agentID] = s
	d.mu.Unlock()
	return s.start()
}

// Stop implements [compute.Driver]. If ctx ends during the grace period, the
// processes are killed at once.
func (d *Driver) Stop(ctx context.Context, agentID string) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	// A command that began now, such as one that tidies up after another that was
	// ended here, would be killed too. Once ctx has ended, only the killing matters.
	if unlock, err := d.places.Lock(ctx, agentID); err == nil {
		defer unlock()
	}
	var stopping error
	if s := d.supervisorOf(agentID); s != nil {
		stopping = s.stop(ctx)
	}
	if err := errors.Join(stopping, killAll(ctx, d.processesOf(dir))); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.supervisors, agentID)
	return nil
}

// killAll returns nil once processes are all gone.
func killAll(ctx context.Context, processes *proctree.Tree) error {
	return explainSurvivor(processes.Kill(ctx))
}

// Observe implements [compute.Driver].
func (d *Driver) Observe(agentID string) compute.Observation {
	if s := d.supervisorOf(agentID); s != nil {
		return s.observe()
	}
	return compute.Observation{}
}

// Dial implements [compute.Driver].
func (d *Driver) Dial(ctx context.Context, agentID string) (net.Conn, error) {
	// Between two runs the port is anyone's, and must not be sent the Agent's token.
	s := d.supervisorOf(agentID)
	if s == nil || s.current.Load() == nil {
		return nil, compute.ErrNotRunning
	}
	conn, err := dial(ctx, s.programs[principal].port)
	if err != nil {
		return nil, compute.NotAnswering(err)
	}
	return conn, nil
}
