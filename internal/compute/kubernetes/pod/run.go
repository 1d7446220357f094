package pod

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"berth/internal/compute"
	"berth/internal/compute/agentfs"
	"berth/internal/compute/logs"
	"berth/internal/redact"
)

// statusNotInImage is how a container ends when the image lacks the runtime.
const statusNotInImage = 127

// lingerTimeout is how long a child that outlives its parent may keep the output open.
const lingerTimeout = time.Second

// Launch is what one container runs. It travels in a Kubernetes Secret, so that
// neither the Pod's spec nor a command line shows any of it.
type Launch struct {
	Command   []string          `json:"command"`
	Env       map[string]string `json:"env"`
	Secrets   []string          `json:"secrets"`
	Installs  []string          `json:"installs"`
	Port      int               `json:"port"`
	ReadyPath string            `json:"readyPath"`
	// HealthPort is where the kubelet asks, since the runtime listens on loopback only.
	HealthPort int `json:"healthPort"`
}

// run is the first process of a runtime's container. It masks the runtime's output
// before the node stores it, passes SIGTERM on once ctx ends, and returns the
// runtime's exit status.
func run(ctx context.Context) (status int, err error) {
	var launch Launch
	content, err := os.ReadFile(LaunchFile)
	if err == nil {
		err = json.Unmarshal(content, &launch)
	}
	if err != nil {
		return 0, err
	}
	for _, path := range launch.Installs {
		if _, err := os.Stat(path); strings.HasPrefix(path, Runtimes) && errors.Is(err, fs.ErrNotExist) {
			fmt.Printf("The image has no %s. Build it from the same version of Berth as the server.\n", path)
			return statusNotInImage, nil
		}
	}
	if err := errors.Join(prepare(), os.MkdirAll(Workspace, agentfs.DirMode), launch.serveHealth(ctx)); err != nil {
		return 0, err
	}
	return launch.supervise(ctx)
}

func (l Launch) serveHealth(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf(":%d", l.HealthPort))
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: compute.ProbeTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !compute.IsReady(r.Context(), l.Port, l.ReadyPath) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})}
	go server.Serve(listener) //nolint:errcheck // The kubelet sees a server that has ended.
	return nil
}

func (l Launch) supervise(ctx context.Context) (status int, err error) {
	printed, output, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	cmd := &exec.Cmd{Path: l.Command[0], Args: l.Command, Env: environment(l.Env), Dir: Workspace, Stdout: output, Stderr: output}
	if err := errors.Join(cmd.Start(), output.Close()); err != nil {
		return 0, err
	}
	context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) }) // The kubelet kills what that does not end.
	copied := make(chan error, 1)
	go func() { copied <- logs.Copy(os.Stdout, printed, redact.New(l.Secrets...)) }()

	if status, err = reapUntil(cmd.Process.Pid); err != nil {
		return 0, err
	}
	if err := printed.SetReadDeadline(time.Now().Add(lingerTimeout)); err == nil {
		<-copied
	}
	return status, nil
}

// reapUntil waits for pid, and for the orphans that a container's first process inherits.
func reapUntil(pid int) (status int, err error) {
	for {
		var ended syscall.WaitStatus
		switch reaped, err := syscall.Wait4(-1, &ended, 0, nil); {
		case reaped == pid:
			return compute.ShellStatus(ended), nil
		case err != nil && !errors.Is(err, syscall.EINTR):
			return 0, err
		}
	}
}

// idle is the first process of the container in which [answer] runs.
func idle(ctx context.Context) (status int, err error) { //nolint:unparam // It is one of the Roles.
	signal.Ignore(syscall.SIGCHLD) // The kernel then reaps the orphans of commands.
	<-ctx.Done()
	return 0, nil
}
