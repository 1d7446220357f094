package local

import (
	"cmp"
	"context"
	"os/exec"
	"runtime"
	"time"

	"berth/internal/compute"
	"berth/internal/compute/proctree"
)

// lingerTimeout is how long a child that outlives its command, which only one
// without a sandbox can, may keep the command's output open.
const lingerTimeout = time.Second

// commandsMark and groupMark are variables by which commands' processes are known.
func (a agentDir) commandsMark() string          { return "BERTH_COMMANDS=" + a.path }
func (a agentDir) groupMark(group string) string { return "BERTH_GROUP=" + a.path + "#" + group }

// Exec implements [compute.Driver].
func (d *Driver) Exec(ctx context.Context, agentID string, command compute.Command) (status int, err error) {
	runtime.LockOSThread() // See [child.parent].
	defer runtime.UnlockOSThread()

	mark := proctree.CommandMark()
	cmd, err := d.startCommand(ctx, agentID, command, mark)
	if err != nil {
		return 0, err
	}
	err = explainSurvivor(proctree.Wait(ctx, cmd, mark))
	return cmd.ProcessState.ExitCode(), cmp.Or(err, ctx.Err())
}

func (d *Driver) startCommand(ctx context.Context, agentID string, command compute.Command, mark string) (*exec.Cmd, error) {
	confined, err := d.isolation.decide(ctx, nil)
	if err != nil {
		return nil, err
	}
	unlock, err := d.places.Lock(ctx, agentID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	dir, err := d.readyForCommands(agentID)
	if err != nil {
		return nil, err
	}

	cmd, err := dir.command(confined.sandbox, command.Process(), mark, dir.commandsMark(), dir.groupMark(command.Group))
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Stdin, command.Stdout, command.Stderr
	cmd.SysProcAttr, cmd.WaitDelay = ownSession(), lingerTimeout
	return cmd, start(cmd)
}

// readyForCommands makes no workspace, since its absence is what lets one be seeded.
func (d *Driver) readyForCommands(agentID string) (agentDir, error) {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return dir, err
	}
	root, err := dir.open()
	if err != nil {
		return dir, err
	}
	defer root.Close()
	if _, err := root.Lstat(workspaceDir); err != nil {
		return dir, err
	}
	return dir, ensureDirs(root, homeDir, tempDir, stateDir, workspaceDir)
}

// StopGroup implements [compute.Driver].
func (d *Driver) StopGroup(ctx context.Context, agentID, group string) error {
	dir, err := d.storage.dirOf(agentID)
	if err != nil {
		return err
	}
	return killAll(ctx, proctree.New(dir.groupMark(group)))
}
