package compute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"berth/internal/fault"
)

// Process is a runtime ready to start. It begins in the workspace.
type Process struct {
	// Name is the program's, in lower-case letters. It may be empty.
	Name    string
	Command []string
	// Env is the whole environment, apart from HOME and TMPDIR, which the
	// driver sets. Nothing is inherited from Berth.
	Env map[string]string
	// Files are written into [Placement.Settings], by name.
	Files map[string][]byte
	// Installs are the directories that hold the runtime's programs. The
	// process can read them and not write to them.
	Installs []string
	// ReadyPath answers an HTTP GET with 200 while the process can take work.
	ReadyPath string
	// Secrets are masked in the process's output before it is stored.
	Secrets []string
	// Companion is a second process with the same storage and log, and with an
	// environment and Installs of its own. The two start and stop
	// together, and are ready when both are. It cannot have one itself.
	Companion *Process
}

// Members returns the process, and then its companion if it has one.
func (p Process) Members() []Process {
	if p.Companion == nil {
		return []Process{p}
	}
	return []Process{p, *p.Companion}
}

// AllFiles returns the files of both members.
func (p Process) AllFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, member := range p.Members() {
		maps.Copy(files, member.Files)
	}
	return files
}

// Check refuses a process that no driver could start.
func (p Process) Check() error {
	if p.Companion == nil {
		return p.checkAlone()
	}
	if p.Companion.Companion != nil {
		return errors.New("a companion cannot have a companion")
	}
	for name := range p.Companion.Files {
		if _, taken := p.Files[name]; taken {
			return fmt.Errorf("both processes have a file named %q", name)
		}
	}
	return cmp.Or(p.checkAlone(), p.Companion.checkAlone())
}

func (p Process) checkAlone() error {
	if len(p.Command) == 0 || !filepath.IsAbs(p.Command[0]) {
		return errors.New("the command must begin with an absolute path")
	}
	if !strings.HasPrefix(p.ReadyPath, "/") {
		return fmt.Errorf("ready path %q must begin with a slash", p.ReadyPath)
	}
	for name := range p.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("file name %q leads out of the settings directory", name)
		}
	}
	for name, value := range p.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fault.New(fault.InvalidRequest, "%q cannot be the name of an environment variable. Rename it", name)
		}
		if strings.ContainsRune(value, 0) {
			return fault.New(fault.InvalidRequest, "The value of %s contains a NUL character. Remove it", name)
		}
	}
	return nil
}

// ProbeTimeout is how long a process may take over its health check.
const ProbeTimeout = 5 * time.Second

// prober has no proxy and follows no redirect: the Agent writes the answer,
// and must not be able to send Berth anywhere else.
var prober = &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}

// IsReady makes the health check of a process that listens on this machine's loopback.
func IsReady(ctx context.Context, port int, readyPath string) bool {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", port, readyPath), nil)
	if err != nil {
		return false
	}
	response, err := prober.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// signalled is what a shell adds to the number of the signal that ended a process.
const signalled = 128

// ShellStatus is how a shell, bubblewrap or a container reports the end of a process.
func ShellStatus(ended syscall.WaitStatus) int {
	if ended.Signaled() {
		return signalled + int(ended.Signal())
	}
	return ended.ExitStatus()
}

// Ending words a [ShellStatus] for [Observation.LastExit].
func Ending(status int) string {
	if name := unix.SignalName(syscall.Signal(status - signalled)); name != "" {
		return "was ended by " + name
	}
	return fmt.Sprintf("exited with status %d", status)
}
