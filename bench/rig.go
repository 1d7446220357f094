package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/workspace"
	"berth/templates/create"
)

const startTimeout = 30 * time.Second

// server is one side of a comparison.
type server struct {
	command []string
	address string
	// paths gives the URL of each reply.
	paths   map[string]string
	process *exec.Cmd
}

// rig is Berth and its baseline, each in a process of its own.
type rig struct {
	visitor
	dataDir     string
	berth, bare *server
}

func newRig(ctx context.Context, binary, dir string) (*rig, error) {
	dataDir := filepath.Join(dir, "data")
	v, err := seed(ctx, dataDir)
	self, selfErr := os.Executable()
	berthAddress, berthErr := freeAddress(ctx)
	bareAddress, bareErr := freeAddress(ctx)
	if err := errors.Join(err, selfErr, berthErr, bareErr); err != nil {
		return nil, err
	}
	form := "/console/agents/new?draft=" + creation.NewDraftID() + "&namespace=" + v.namespaceID
	r := &rig{
		visitor: v,
		dataDir: dataDir,
		berth: &server{
			command: []string{binary, "serve", "--data", dataDir, "--listen", berthAddress, "--log-level", "warn"}, address: berthAddress,
			paths: map[string]string{formReply: form, partialReply: form, listReply: "/console/agents?namespace=" + v.namespaceID},
		},
		bare: &server{
			command: []string{self, "-bare", dir, "-listen", bareAddress}, address: bareAddress,
			paths: map[string]string{formReply: "/" + formReply, partialReply: "/" + partialReply, listReply: "/" + listReply},
		},
	}
	if err := r.record(ctx, dir); err != nil {
		r.stopServers()
		return nil, err
	}
	return r, nil
}

// record saves Berth's replies for the baseline to repeat. The partial comes
// first, so that the form's page is that of a stored draft.
func (r *rig) record(ctx context.Context, dir string) error {
	if _, err := r.restart(ctx, r.berth); err != nil {
		return err
	}
	for _, name := range []string{partialReply, formReply, listReply} {
		request := r.get(r.berth.paths[name], "")
		if name == partialReply {
			request = r.keystroke(r.berth, 0)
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
func (r *rig) restart(ctx context.Context, s *server) (float64, error) {
	s.stop()
	s.process = exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	s.process.Stderr = os.Stderr
	began := time.Now()
	if err := s.process.Start(); err != nil {
		return 0, err
	}
	for {
		err := fetch(ctx, s.address, r.get(s.paths[listReply], ""), io.Discard)
		if !errors.Is(err, syscall.ECONNREFUSED) || time.Since(began) > startTimeout {
			return milliseconds(time.Since(began)), err
		}
		time.Sleep(time.Millisecond)
	}
}

func (r *rig) stopServers() {
	r.berth.stop()
	r.bare.stop()
}

func (s *server) stop() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Signal(syscall.SIGTERM)
		_ = s.process.Wait() // The baseline dies of the signal.
	}
	s.process = nil
}

func (r *rig) get(path, headers string) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\n%s\r\n", path, r.cookie, headers)
}

// keystroke is the post that follows the nth change of the Agent's name: the
// whole form, as a browser sends it.
func (r *rig) keystroke(s *server, n int) []byte {
	form, seen, shown := url.Values{}, []string{}, draft.New()
	fields := []draft.Field{draft.FieldProvider, draft.FieldBaseURL, draft.FieldMethod, draft.FieldKeySource, draft.FieldModel, draft.FieldFallbacks, draft.FieldJSON}
	for _, name := range workspace.Names() {
		fields = append(fields, draft.FileField(name))
	}
	for _, field := range fields {
		form.Set(string(field), shown.Value(field))
		seen = append(seen, create.Fingerprint(field, shown.Value(field)))
	}
	form.Set(create.SeenInput, strings.Join(seen, " "))
	form.Set(string(draft.FieldKey), "sk-never-used")
	form.Set(string(draft.FieldName), "Typed "+strconv.Itoa(n))
	body := form.Encode()
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nCookie: %s\r\nHX-Request: true\r\nHX-Request-Type: partial\r\n"+
		"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n%s", s.paths[partialReply], r.cookie, len(body), body)
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
