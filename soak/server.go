package soak

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
)

// server is one life of Berth's process.
type server struct {
	process *os.Process
	// isDoomed is set before the kill, and exited closed after it.
	hasAnswered, isDoomed atomic.Bool
	exited                chan struct{}
}

// launch starts Berth and does not wait for it.
func (s *site) launch() {
	self, err := os.Executable()
	require.NoError(s.t, err)
	encoded, err := json.Marshal(orders{DataDir: s.dataDir, ProviderURL: s.providerURL})
	require.NoError(s.t, err)
	command := exec.CommandContext(s.t.Context(), self, serverRole, string(encoded))
	command.Env = append(os.Environ(), "SSL_CERT_FILE="+s.certificate, "GORACE=halt_on_error=1")
	_, err = command.StdinPipe() // Berth ends when this closes.
	require.NoError(s.t, err)
	output, err := command.StderrPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, command.Start())

	started := &server{process: command.Process, exited: make(chan struct{})}
	s.server.Store(started)
	go func() {
		defer close(started.exited)
		s.readLog(output)
		if err := command.Wait(); started.hasAnswered.Load() && !started.isDoomed.Load() {
			s.notice(unexplained, "Berth exited by itself: %v", err)
		}
	}()
}

// awaitServer reports whether Berth came to answer, rather than exit.
func (s *site) awaitServer() (isUp bool) {
	require.True(s.t, until(func() bool {
		isUp = s.send(request{method: "GET", path: "/readyz"}, nil) == nil
		return isUp || s.server.Load().hasExited()
	}), "Berth neither answers nor exits")
	s.server.Load().hasAnswered.Store(isUp)
	return isUp
}

func (s *site) start() {
	s.launch()
	require.True(s.t, s.awaitServer(), "Berth does not start")
}

func (s *server) kill() {
	s.isDoomed.Store(true)
	_ = s.process.Kill() // Fails only if it has exited.
	<-s.exited
}

func (s *server) hasExited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

func (s *site) readLog(output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		s.overhear("Berth's log", line)
		if !strings.Contains(line, "level=DEBUG") {
			s.recent.add(line)
		}
		if err != nil {
			return
		}
	}
}

// history keeps the latest of Berth's log and the clients' requests, to explain a failure.
type history struct {
	mu    sync.Mutex
	lines []string
}

func (h *history) add(line string) {
	const keep = 400
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lines = append(h.lines[max(0, len(h.lines)-keep):], strings.TrimSpace(line))
}

func (h *history) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Join(h.lines, "\n")
}
