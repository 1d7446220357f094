// Package toolchain fetches the programs that Agents run on into a cache that
// every data directory of one user shares.
//
// Each attempt at an install works in a directory of its own, and its last act
// is to point a symbolic link there. So an install exists exactly when its link
// does, nothing has to be moved (conda packages cannot be), and an installer
// that outlives a killed Berth cannot write into a later attempt.
package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"berth/internal/fault"
)

const (
	// lockPoll is how often a waiting installer asks for the lock.
	lockPoll = 100 * time.Millisecond
	// attemptsSuffix turns an install's name into the parent of its attempts.
	attemptsSuffix = ".d"
)

// Cache is a directory of installed programs. Any number of goroutines and
// processes may use one directory. A Cache must not be copied after first use.
//
// Every path that it returns is absolute and free of symbolic links, so that
// it means the same inside a sandbox. Every progress function may be nil.
type Cache struct {
	// Dir is made on first need.
	Dir string
	// NodeMirror serves Node's releases. Empty means [DefaultNodeMirror].
	NodeMirror string

	probeOnce sync.Once
	pathNode  *Node // nil if the PATH has none that will do
}

// DefaultDir returns the cache directory of the current user.
func DefaultDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find the user's cache directory: %w", err)
	}
	return filepath.Join(base, "berth"), nil
}

// recipe says how to make one install.
type recipe struct {
	// name is the install's link in the cache.
	name string
	// title names the program to people.
	title string
	// build fills an empty directory.
	build func(ctx context.Context, dir string) error
}

// finished returns the directory of the named install, if there is one.
func (c *Cache) finished(name string) (string, bool) {
	dir, err := realPath(filepath.Join(c.Dir, name))
	return dir, err == nil
}

// ensure returns the directory of r's install, making it first if need be.
func (c *Cache) ensure(ctx context.Context, r recipe, progress func(string)) (string, error) {
	if dir, ok := c.finished(r.name); ok {
		return dir, nil
	}
	if progress == nil {
		progress = func(string) {}
	}
	dir, err := c.install(ctx, r, progress)
	switch {
	case err == nil:
		return dir, nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("install %s: %w", r.title, ctx.Err())
	case fault.Is(err, fault.DependencyUnavailable):
		return "", err
	default:
		return "", unavailable(err, "%s could not be installed. Check that %s is writable and has free space", r.title, c.Dir)
	}
}

func (c *Cache) install(ctx context.Context, r recipe, progress func(string)) (string, error) {
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return "", err
	}
	link := filepath.Join(c.Dir, r.name)

	lock := flock.New(link + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		progress("Still installing " + r.title)
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if dir, ok := c.finished(r.name); ok {
		return dir, nil
	}

	progress("Installing " + r.title)
	dir, err := newAttempt(link)
	if err != nil {
		return "", err
	}
	if err := r.build(ctx, dir); err != nil {
		_ = os.RemoveAll(dir) // The next attempt sweeps up what this leaves.
		return "", err
	}
	attempt := filepath.Join(r.name+attemptsSuffix, filepath.Base(dir))
	return dir, os.Symlink(attempt, link)
}

// newAttempt discards what earlier attempts at link left, and returns an empty
// directory for the next.
func newAttempt(link string) (string, error) {
	attempts := link + attemptsSuffix
	// An orphaned installer may still be writing there, and the link dangles if
	// someone deleted its target. Neither need stop this attempt.
	_ = os.RemoveAll(attempts)
	_ = os.Remove(link)

	if err := os.MkdirAll(attempts, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(attempts, "")
	if err != nil {
		return "", err
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return "", err
	}
	return realPath(dir)
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func unavailable(cause error, format string, args ...any) error {
	return fault.New(fault.DependencyUnavailable, format, args...).Because(cause)
}
