package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"

	"berth/internal/compute"
	"berth/internal/compute/kubernetes/pod"
	"berth/internal/fault"
)

// hangUpGrace is how long a Pod has to end a command whose caller has given up.
const hangUpGrace = 15 * time.Second

// call is one request to the tools container. Each of its streams may be nil.
type call struct {
	request        pod.Request
	body           io.Reader
	stdout, stderr io.Writer
}

type answer struct {
	pod.Reply
	status int
}

// Exec implements [compute.Driver].
func (d *Driver) Exec(ctx context.Context, agentID string, command compute.Command) (status int, err error) {
	answered, err := d.call(ctx, agentID, call{
		request: pod.Request{Verb: pod.Exec, Args: command.Args, Env: command.Env, Group: command.Group},
		body:    command.Stdin, stdout: command.Stdout, stderr: command.Stderr,
	})
	return answered.status, err
}

// StopGroup implements [compute.Driver].
func (d *Driver) StopGroup(ctx context.Context, agentID, group string) error {
	return d.change(ctx, agentID, func() error {
		if !d.snapshot(agentID).wantsPod() {
			return d.awaitNoPod(ctx, agentID)
		}
		if !d.snapshot(agentID).takesCommands() {
			return d.Prepare(ctx, nil) // Nothing runs there, unless the driver has gone blind.
		}
		_, err := d.exchange(ctx, agentID, call{request: pod.Request{Verb: pod.StopGroup, Group: group}})
		return err
	})
}

// call starts a Pod if the Agent has none.
func (d *Driver) call(ctx context.Context, agentID string, c call) (answer, error) {
	defer d.visits.begin(agentID)()
	if err := d.awaitTools(ctx, agentID); err != nil {
		return answer{}, err
	}
	return d.exchange(ctx, agentID, c)
}

func (d *Driver) exchange(ctx context.Context, agentID string, c call) (a answer, err error) {
	address := d.api.request("GET", podOf(agentID)).SubResource("exec").VersionedParams(&corev1.PodExecOptions{
		Container: toolsContainer, Command: []string{pod.Program, "pod", "answer"}, Stdin: true, Stdout: true, Stderr: true,
	}, d.api.parameters).URL()
	executor, err := remotecommand.NewWebSocketExecutor(d.api.config, "GET", address.String())
	if err != nil {
		return a, err
	}

	streaming, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	stdin, request := io.Pipe()
	defer stdin.Close()
	go func() {
		if err := c.request.Send(request, c.body); err != nil {
			request.Close()
		}
	}()
	// The end of its input has the Pod clean up, which is worth a short wait.
	defer context.AfterFunc(ctx, func() {
		request.Close()
		time.AfterFunc(hangUpGrace, abort)
	})()

	reply, stdout := io.Pipe()
	streamed := make(chan error, 1)
	go func() {
		defer stdout.Close()
		streamed <- executor.StreamWithContext(streaming, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: cmp.Or(c.stderr, io.Discard)})
	}()
	if a.Reply, err = pod.Receive(reply, cmp.Or(c.stdout, io.Discard)); err != nil && !errors.Is(err, io.EOF) {
		abort()
		reply.Close()
		<-streamed
		return a, err
	}
	broken := <-streamed
	if exit, exited := errors.AsType[exec.CodeExitError](broken); exited && err == nil && c.request.Verb == pod.Exec {
		a.status, broken = exit.Code, nil
	}
	if broken = cmp.Or(broken, err); broken != nil && ctx.Err() == nil {
		return a, d.cutOff(ctx, agentID, broken)
	}
	return a, cmp.Or(ctx.Err(), a.Err())
}

// cutOff words a stream that broke, which may be the first sign of an outage.
func (d *Driver) cutOff(ctx context.Context, agentID string, cause error) error {
	return d.ask(ctx, agentID, func() error {
		if _, err := d.api.find(ctx, podOf(agentID)); err != nil {
			return err
		}
		return fault.New(fault.DependencyUnavailable, "Berth's connection to the Agent's Pod failed. Try again; if that lasts, the server's log has the cause").Because(cause)
	})
}
