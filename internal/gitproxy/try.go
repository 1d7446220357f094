package gitproxy

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/repository"
)

const tryTimeout = discoveryTimeout + 15*time.Second

// Reached is what trying a repository found.
type Reached struct {
	// DefaultBranch is empty if the repository has no commits.
	DefaultBranch string `json:"defaultBranch"`
}

// Test tries a registered repository for someone who may read it.
func (p *Proxy) Test(ctx context.Context, actor access.Actor, namespaceID, id string) (Reached, error) {
	found, err := p.Repositories.Get(ctx, actor, namespaceID, id)
	if err != nil {
		return Reached{}, err
	}
	return p.Try(ctx, found)
}

// TestSettings tries a repository for someone who is about to register it.
func (p *Proxy) TestSettings(ctx context.Context, actor access.Actor, namespaceID string, settings repository.Settings) (Reached, error) {
	proposed, err := p.Repositories.Propose(ctx, actor, namespaceID, settings)
	if err != nil {
		return Reached{}, err
	}
	return p.Try(ctx, proposed)
}

var headLine = regexp.MustCompile(`(?m)^ref: refs/heads/(\S+)\tHEAD$`)

// Try runs git ls-remote for an operation that has authorized it. Git goes through
// a relay on loopback, so it never has the token, and the address is guarded.
func (p *Proxy) Try(ctx context.Context, r repository.Repository) (Reached, error) {
	up, err := p.Repositories.Open(ctx, r)
	if err != nil {
		return Reached{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, tryTimeout, unreached(context.DeadlineExceeded))
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return Reached{}, err
	}
	through := &relay{proxy: p, up: up, pass: rand.Text()}
	server := &http.Server{Handler: through, ReadHeaderTimeout: tryTimeout}
	defer server.Close()
	go func() { _ = server.Serve(listener) }() // It ends when it is closed.

	listing, err := lsRemote(ctx, "http://"+listener.Addr().String(), through.pass)
	switch failure := through.failure.Load(); {
	case err == nil:
	case failure != nil:
		return Reached{}, *failure
	case ctx.Err() != nil:
		return Reached{}, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return Reached{}, fault.New(fault.DependencyUnavailable, "The git program is missing on Berth's machine. Install git, and try again")
	default:
		return Reached{}, fault.Invalid(repository.URLPath, "Git could not read what the repository's host sent. Check the URL").Because(err)
	}
	if head := headLine.FindSubmatch(listing); head != nil {
		return Reached{DefaultBranch: naming.Shorten(string(head[1]), naming.MaxLength)}, nil
	}
	return Reached{}, nil
}

func lsRemote(ctx context.Context, address, pass string) ([]byte, error) {
	git := exec.CommandContext(ctx, "git", "ls-remote", "--symref", address, "HEAD")
	git.Dir, git.WaitDelay = "/", time.Second
	git.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Bearer " + pass,
	}
	return git.Output()
}

// relay forwards the fetches of whoever has its pass, and remembers why one failed.
type relay struct {
	proxy   *Proxy
	up      repository.Upstream
	pass    string
	failure atomic.Pointer[error]
}

func (l *relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c, err := parseCall(r, strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil || c.service != uploadPack || tokenOf(r) != l.pass {
		http.NotFound(w, r)
		return
	}
	if err := l.proxy.forward(w, r, l.up, c, r.Body); err != nil {
		l.failure.Store(&err)
		w.WriteHeader(http.StatusBadGateway)
	}
}
