package pod

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
	"berth/internal/compute/proctree"
)

// answer serves the [Request] on standard input. It returns a command's exit status.
func answer(ctx context.Context) (status int, err error) {
	stream := bufio.NewReader(os.Stdin)
	request, body, err := receive(stream)
	if err != nil {
		return 0, err
	}
	reply := json.NewEncoder(os.Stdout).Encode
	if err := prepare(); err != nil {
		return 0, reply(replyTo(err))
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	awaitHangUp := func() {
		_, _ = io.Copy(io.Discard, stream) // However the stream ends, the caller has gone.
		hangUp()
	}

	switch request.Verb {
	case Seed:
		return 0, reply(replyTo(seed(body)))
	case Write:
		return 0, reply(replyTo(write(request.Name, body)))
	case StopGroup:
		return 0, reply(replyTo(proctree.New(groupMark(request.Group)).Kill(ctx)))
	case Measure:
		go awaitHangUp()
		return 0, reply(measure(ctx))
	case Read:
		content, err := read(request.Name, request.Limit)
		if err := reply(replyTo(err)); err != nil {
			return 0, err
		}
		_, err = os.Stdout.Write(content)
		return 0, err
	case Exec:
		_, missing := os.Lstat(Workspace)
		if err := reply(replyTo(missing)); err != nil || missing != nil {
			return 0, err
		}
		return execute(ctx, request, body, awaitHangUp)
	}
	return 0, reply(replyTo(fmt.Errorf("its image is too old to %s; deploy the Agent again", request.Verb)))
}

func openWorkspace(name string) (*os.Root, error) {
	if err := agentfs.CheckName(name); err != nil {
		return nil, err
	}
	claim, err := os.OpenRoot(Claim)
	if err != nil {
		return nil, err
	}
	defer claim.Close()
	return agentfs.OpenDir(claim, filepath.Base(Workspace))
}

func read(name string, limit int) ([]byte, error) {
	workspace, err := openWorkspace(name)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	return agentfs.Read(workspace, name, limit)
}

func write(name string, body io.Reader) error {
	content, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	workspace, err := openWorkspace(name)
	if err != nil {
		return err
	}
	defer workspace.Close()
	return agentfs.Replace(workspace, name, stagingPath(), content)
}

func measure(ctx context.Context) Reply {
	claim, err := os.OpenRoot(Claim)
	if err != nil {
		return replyTo(err)
	}
	defer claim.Close()
	return Reply{Bytes: agentfs.Size(ctx, claim)}
}

func groupMark(group string) string { return "BERTH_GROUP=" + group }

func execute(ctx context.Context, request Request, body io.Reader, awaitHangUp func()) (status int, err error) {
	// A write to a caller that has gone must not end this before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	process, mark := compute.Command{Args: request.Args, Env: request.Env}.Process(), proctree.CommandMark()
	cmd := &exec.Cmd{
		Path: process.Command[0], Args: process.Command, Dir: Workspace,
		Env: environment(process.Env, mark, groupMark(request.Group)), Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		_, _ = io.Copy(input, body) // A command need not read its input.
		input.Close()
		awaitHangUp()
	}()

	if err = proctree.Wait(ctx, cmd, mark); cmd.ProcessState == nil {
		return 0, err
	}
	return compute.ShellStatus(cmd.ProcessState.Sys().(syscall.WaitStatus)), err
}
