//go:build full

package clustertest

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"berth/internal/toolchain"
)

// baseImage is [Image] without the caller's files. It also holds each Pod's namespaces open.
const baseImage = "localhost/berth-base:test"

// restoreBaseImage makes containerdRoot one that has the base image, and returns
// the image's layer. Unpacking it takes most of a minute, so a root that has it
// is kept in the user's cache until one of its files changes.
func (c *Cluster) restoreBaseImage(ctx context.Context, programs nodePrograms) (base descriptor, err error) {
	cache, err := toolchain.DefaultDir()
	if err != nil {
		return base, err
	}
	files, err := runtimeFiles(ctx, cache)
	if err != nil {
		return base, err
	}
	fingerprint, err := files.fingerprint()
	if err != nil {
		return base, err
	}
	kept := filepath.Join(cache, "test-image")
	lock := flock.New(kept + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return base, err
	}
	defer lock.Close()

	// The record is written last, so a root that has one is whole.
	record := filepath.Join(kept, fingerprint+".json")
	recorded, err := os.ReadFile(record)
	if err == nil {
		err = json.Unmarshal(recorded, &base)
	}
	if err != nil {
		if base, err = c.unpackBaseImage(ctx, programs, files, kept); err != nil {
			return base, err
		}
		err = os.WriteFile(record, []byte(encode(base)), 0o600)
	}
	return base, errors.Join(err, cloneRoot(kept, containerdRoot))
}

// unpackBaseImage replaces root with one that has only the base image.
func (c *Cluster) unpackBaseImage(ctx context.Context, programs nodePrograms, files layer, root string) (descriptor, error) {
	if err := os.RemoveAll(root); err != nil {
		return descriptor{}, err
	}
	defer c.killFrom(len(c.processes))
	if err := c.startContainerd(ctx, programs, root); err != nil {
		return descriptor{}, err
	}
	return programs.importImage(ctx, baseImage, []string{"sleep", "infinity"}, files)
}

// cloneRoot copies containerd's databases, and links to the blobs and snapshots, which it never changes.
func cloneRoot(from, to string) error {
	return filepath.WalkDir(from, func(path string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		clone, parent := to+strings.TrimPrefix(path, from), filepath.Base(filepath.Dir(path))
		switch {
		case parent == "sha256":
			return os.Symlink(path, clone)
		case parent == "snapshots":
			if err := os.Symlink(path, clone); err != nil {
				return err
			}
			return fs.SkipDir
		case found.IsDir():
			return os.Mkdir(clone, 0o711)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(clone, content, 0o600)
	})
}
