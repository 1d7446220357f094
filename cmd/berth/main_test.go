package main_test

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/harness/openclaw/openclawtest"
	"berth/web/api/apitest"
)

// binary is the built program. Linking it is what makes these tests too slow for -short.
var binary string

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "berth-binary")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "berth")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	// The commands then find the runtime in the user's cache, and fetch nothing.
	if err := openclawtest.Install(ctx); err != nil {
		return err
	}
	m.Run()
	return nil
}

// shell runs berth in a directory of its own, with only the BERTH_ variables in env.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T) shell { return shell{t: t, dir: t.TempDir()} }

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

// data is the path of a file in the default data directory.
func (s shell) data(name string) string { return filepath.Join(s.dir, "data", name) }

func (s shell) command(args ...string) (command *exec.Cmd, stderr *bytes.Buffer) {
	command, stderr = exec.CommandContext(s.t.Context(), binary, args...), new(bytes.Buffer)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BERTH_") })
	command.Dir, command.Env, command.Stderr = s.dir, slices.Concat(inherited, s.env), stderr
	return command, stderr
}

// output returns the standard output of a command that must succeed.
func (s shell) output(args ...string) string {
	s.t.Helper()
	command, stderr := s.command(args...)
	stdout, err := command.Output()
	require.NoError(s.t, err, stderr)
	return string(stdout)
}

func (s shell) line(args ...string) string { return strings.TrimSpace(s.output(args...)) }

// failure returns the standard error of a command that must fail.
func (s shell) failure(args ...string) string {
	s.t.Helper()
	command, stderr := s.command(args...)
	require.Error(s.t, command.Run())
	return stderr.String()
}

// server is a running "berth serve".
type server struct {
	apitest.Client
	// url is the public URL, and printed what follows it on standard output.
	url     string
	printed *bufio.Scanner
	// stop sends SIGTERM and returns the log, once the process has exited with 0.
	stop func() string
}

// serve starts a server on a free port and waits until it answers.
func (s shell) serve() server {
	s.t.Helper()
	command, stderr := s.with("BERTH_LISTEN=127.0.0.1:0").command("serve")
	stdout, err := command.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, command.Start())
	s.t.Cleanup(func() { _ = command.Wait() }) // The test's end has killed it.

	printed := bufio.NewScanner(stdout)
	if !printed.Scan() {
		require.FailNow(s.t, "the server did not start", "%v: %s", command.Wait(), stderr)
	}
	url := strings.TrimSuffix(strings.TrimPrefix(printed.Text(), "Berth is at "), "/console/")
	client := apitest.New(s.t, url)
	client.Get("/readyz").Expect(http.StatusOK)
	return server{client, url, printed, func() string {
		require.NoError(s.t, command.Process.Signal(syscall.SIGTERM))
		require.NoError(s.t, command.Wait(), stderr)
		return stderr.String()
	}}
}
