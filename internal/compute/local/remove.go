package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"berth/internal/compute/agentfs"
)

// A long removal works in short spells, and leaves the disk to others in between.
// A spell is a count and not a time, so that it gets somewhere on a busy machine too.
const (
	entriesPerSpell = 200
	rest            = 10 * time.Millisecond
)

// removeByPrefix removes the entries of top whose names begin with prefix.
// Unlike [os.Root.RemoveAll], it copes with read-only directories, stops at
// another mount, and says which path was in the way.
func removeByPrefix(ctx context.Context, top *os.Root, prefix string) error {
	for {
		r := removal{top: top, prefix: prefix}
		if err := r.empty(ctx, top, ""); err != nil || !r.hoisted {
			return err
		}
	}
}

// removal is one pass of [removeByPrefix].
type removal struct {
	top     *os.Root
	prefix  string
	hoisted bool // Something too deep was moved to the top, and needs another pass.
	entries int
}

func (r *removal) pace() {
	if r.entries++; r.entries%entriesPerSpell == 0 {
		time.Sleep(rest)
	}
}

// empty removes what is in dir, which is at path below the top.
func (r *removal) empty(ctx context.Context, dir *os.Root, path string) error {
	listing, err := dir.Open(".")
	if err != nil {
		return r.explain(path, err)
	}
	defer listing.Close()
	names, err := listing.Readdirnames(0)
	if err != nil {
		return r.explain(path, err)
	}
	var firstFailure error
	for _, name := range names {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if entry := filepath.Join(path, name); strings.HasPrefix(entry, r.prefix) {
			r.pace()
			firstFailure = cmp.Or(firstFailure, r.explain(entry, r.remove(ctx, dir, listing, entry)))
		}
	}
	return firstFailure
}

// remove removes one entry of dir, which is open as listing too.
func (r *removal) remove(ctx context.Context, dir *os.Root, listing *os.File, path string) error {
	name := filepath.Base(path)
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return dir.Remove(name)
	}
	if agentfs.IsMountPoint(listing, info) {
		return errMountPoint
	}
	if info.Mode().Perm()&agentfs.DirMode != agentfs.DirMode {
		_ = dir.Chmod(name, agentfs.DirMode) // If it is not ours, what follows says so.
	}
	if strings.Count(path, "/") >= agentfs.MaxOpenDepth {
		r.hoisted = true
		return r.top.Rename(path, r.prefix+rand.Text())
	}

	child, err := dir.OpenRoot(name)
	if err != nil {
		return err
	}
	defer child.Close()
	if err := r.empty(ctx, child, path); err != nil {
		return err
	}
	return dir.Remove(name)
}

func (r *removal) explain(path string, err error) error {
	return cannot("remove", filepath.Join(r.top.Name(), path), unlessMissing(err))
}
