package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/harness"
	"berth/internal/workspace"
)

const readyTimeout = 5 * time.Minute

// startByHand runs a runtime with the settings that Berth would give it, but with
// no Berth, sandbox, gateway or trial call.
func startByHand(ctx context.Context, runtime harness.Runtime, values json.RawMessage) (took start, err error) {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	dir, err := os.MkdirTemp("", "berth-by-hand-")
	if err != nil {
		return took, err
	}
	defer os.RemoveAll(dir)
	at, placeErr := placeIn(ctx, dir)
	target, modelErr := configuration.Model(values)
	spec := harness.Spec{Values: values, Model: target, ModelKey: "sk-never-used", Token: rand.Text()}
	process, err := runtime.Launch(spec, at)
	if err := errors.Join(placeErr, modelErr, err); err != nil {
		return took, err
	}

	began := time.Now()
	var pids []int
	for p := &process; p != nil; p = p.Companion {
		cmd, err := spawn(ctx, *p, at)
		if err != nil {
			return took, err
		}
		defer func() { cancel(); _ = cmd.Wait() }()
		pids = append(pids, cmd.Process.Pid)
	}
	reply, err := firstReply(ctx, runtime, fmt.Sprint("127.0.0.1:", at.Port), process.ReadyPath, spec.Token)
	if err := cmp.Or(err, checkReply(reply)); err != nil {
		return took, err
	}
	took.seconds = time.Since(began).Seconds()
	took.megabytes, err = memoryOf(ctx, func(pid, _ int) bool { return slices.Contains(pids, pid) })
	return took, err
}

func placeIn(ctx context.Context, dir string) (at compute.Placement, err error) {
	for name, place := range map[string]*string{"home": &at.Home, "tmp": &at.Temp, "state": &at.State, "workspace": &at.Workspace, "settings": &at.Settings} {
		*place = filepath.Join(dir, name)
		err = errors.Join(err, os.Mkdir(*place, 0o700))
	}
	for name, text := range workspace.Defaults() {
		err = errors.Join(err, os.WriteFile(filepath.Join(at.Workspace, name), []byte(text), 0o600))
	}
	for _, port := range []*int{&at.Port, &at.CompanionPort} {
		address, addressErr := freeAddress(ctx)
		parsed, parseErr := netip.ParseAddrPort(address)
		*port, err = int(parsed.Port()), errors.Join(err, addressErr, parseErr)
	}
	return at, err
}

// spawn starts a process that ends with ctx, and takes its children with it.
func spawn(ctx context.Context, p compute.Process, at compute.Placement) (*exec.Cmd, error) {
	for name, content := range p.Files {
		if err := os.WriteFile(filepath.Join(at.Settings, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, p.Command[0], p.Command[1:]...)
	cmd.Dir, cmd.Env = at.Workspace, []string{"HOME=" + at.Home, "TMPDIR=" + at.Temp}
	for name, value := range p.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, cmd.Start()
}

func firstReply(ctx context.Context, runtime harness.Runtime, address, readyPath, token string) (reply string, err error) {
	for fetch(ctx, address, []byte("GET "+readyPath+" HTTP/1.1\r\nHost: localhost\r\n\r\n"), io.Discard) != nil {
		if time.Sleep(pollInterval); ctx.Err() != nil {
			return "", errors.New("the runtime that was started by hand did not become ready")
		}
	}
	to := harness.Endpoint{Token: token, Dial: func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) }}
	err = runtime.Converse(ctx, to, harness.Turn{Session: "bench", Message: firstMessage}, func(event harness.Event) { reply = cmp.Or(event.Reply, reply) })
	return reply, err
}
