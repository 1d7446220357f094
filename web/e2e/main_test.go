// Package e2e uses Berth as a person would, in Chromium, inside a network
// namespace that has only loopback.
//
// The journeys run the built binary and the real runtimes. The other tests are about
// the pages themselves, so they serve the same router with a small process in
// the runtime's place.
package e2e

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/loopbacktest"
)

const (
	binary   = "../../bin/berth"
	email    = "admin@example.com"
	password = "correct horse battery"
)

func TestMain(m *testing.M) {
	harnesstest.RunIfStandIn()
	if flag.Parse(); testing.Short() {
		return
	}
	loopbacktest.Main(m, build, install)
}

func build(ctx context.Context) error {
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "berth/cmd/berth").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// install fetches the runtimes as a user would, while there is still a network.
func install(ctx context.Context) error {
	if output, err := exec.CommandContext(ctx, binary, "runtime", "install").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// server is the built binary, serving a data directory that has no people yet.
type server struct {
	data string
	// url is its public URL, and welcomeLink the link that it printed.
	url, welcomeLink string
	log              *apptest.Logs
	// stop lets a test end it early.
	stop func()
}

var welcomeLink = regexp.MustCompile(`https?://\S+/welcome/\S+`)

func startServer(t *testing.T, flags ...string) server {
	t.Helper()
	return startServerIn(t, t.TempDir(), flags...)
}

func startServerIn(t *testing.T, data string, flags ...string) server {
	t.Helper()
	s := server{data: data, log: &apptest.Logs{}}
	// The test's own context would end it while the browser is still connected.
	berth := exec.CommandContext(context.WithoutCancel(t.Context()), binary, append([]string{"serve", "--data", s.data, "--log-level", "debug"}, flags...)...)
	gitHost, err := gittest.CertificateFile(t.TempDir())
	require.NoError(t, err)
	berth.Env = append(os.Environ(), "BERTH_LISTEN=127.0.0.1:0", "SSL_CERT_FILE="+gitHost)
	berth.Stderr = s.log
	stdout, err := berth.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, berth.Start())
	s.stop = sync.OnceFunc(func() {
		require.NoError(t, berth.Process.Signal(syscall.SIGTERM))
		require.NoError(t, berth.Wait(), s.log)
	})
	t.Cleanup(func() {
		s.stop()
		if t.Failed() {
			t.Log(s.log)
		}
	})

	for lines := bufio.NewScanner(stdout); s.welcomeLink == "" && lines.Scan(); {
		s.welcomeLink = welcomeLink.FindString(lines.Text())
	}
	require.NotEmpty(t, s.welcomeLink, "the server printed no link")
	s.url, _, _ = strings.Cut(s.welcomeLink, "/console/")
	return s
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s%s", output, &complaints)
	return strings.TrimSpace(string(output))
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
