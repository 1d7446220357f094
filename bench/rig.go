package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const startTimeout = 30 * time.Second

// server is one side of a comparison.
type server struct {
	fleet
	command []string
	address string
	// paths gives the URL of each reply.
	paths   map[string]string
	process *exec.Cmd
}

// rig is Berth with the large fleet and its two baselines, each in a process of its own.
type rig struct{ berth, bare, small *server }

func newRig(ctx context.Context, binary, dir string) (*rig, error) {
	berth, berthErr := newBerth(ctx, binary, filepath.Join(dir, "large"), largeFleet)
	small, smallErr := newBerth(ctx, binary, filepath.Join(dir, "small"), smallFleet)
	self, selfErr := os.Executable()
	address, addressErr := freeAddress(ctx)
	if err := errors.Join(berthErr, smallErr, selfErr, addressErr); err != nil {
		return nil, err
	}
	r := &rig{berth: berth, small: small, bare: &server{
		fleet: berth.fleet, command: []string{self, "-bare", dir, "-listen", address}, address: address,
		paths: map[string]string{formReply: "/" + formReply, partialReply: "/" + partialReply, listReply: "/" + listReply},
	}}
	if err := r.record(ctx, dir); err != nil {
		r.stopServers()
		return nil, err
	}
	return r, nil
}

func newBerth(ctx context.Context, binary, dataDir string, size int) (*server, error) {
	f, err := seed(ctx, dataDir, func(ctx context.Context, s *seeder) error { return s.addAgents(ctx, size) })
	if err != nil {
		return nil, err
	}
	return newServer(ctx, binary, f)
}

func newServer(ctx context.Context, binary string, f fleet, flags ...string) (*server, error) {
	address, err := freeAddress(ctx)
	form := f.newDraft()
	return &server{
		fleet: f, command: append([]string{binary, "serve", "--data", f.dataDir, "--listen", address, "--log-level", "warn"}, flags...), address: address,
		paths: map[string]string{formReply: form, partialReply: form, listReply: "/console/agents?namespace=" + f.namespaceID},
	}, err
}

// record saves Berth's replies for the baseline to repeat. The partial comes
// first, so that the form's page is that of a stored draft.
func (r *rig) record(ctx context.Context, dir string) error {
	if _, err := r.berth.restart(ctx); err != nil {
		return err
	}
	for _, name := range []string{partialReply, formReply, listReply} {
		request := r.berth.admin.get(r.berth.paths[name], "")
		if name == partialReply {
			request = r.berth.keystroke(0)
		}
		var reply bytes.Buffer
		if err := fetch(ctx, r.berth.address, request, &reply); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), reply.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// restart returns the milliseconds from launch to the first signed-in page.
func (s *server) restart(ctx context.Context) (float64, error) {
	s.stop()
	s.process = exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	s.process.Stderr = os.Stderr
	began := time.Now()
	if err := s.process.Start(); err != nil {
		return 0, err
	}
	for {
		err := fetch(ctx, s.address, s.admin.get(s.paths[listReply], ""), io.Discard)
		if !errors.Is(err, syscall.ECONNREFUSED) || time.Since(began) > startTimeout {
			return milliseconds(time.Since(began)), err
		}
		time.Sleep(time.Millisecond)
	}
}

// startFleets starts both afresh, so that neither is warmer than the other.
func (r *rig) startFleets(ctx context.Context) error {
	r.stopServers()
	_, largeErr := r.berth.restart(ctx)
	_, smallErr := r.small.restart(ctx)
	time.Sleep(settleTime)
	return errors.Join(largeErr, smallErr)
}

func (r *rig) stopServers() {
	r.berth.stop()
	r.bare.stop()
	r.small.stop()
}

func (s *server) stop() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Signal(syscall.SIGTERM)
		_ = s.process.Wait() // The baseline dies of the signal.
	}
	s.process = nil
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
