package agentfs

import (
	"context"
	"io/fs"
	"os"
	"syscall"
)

// MaxOpenDepth bounds the directories held open at once. An Agent can nest them without limit.
const MaxOpenDepth = 64

// Size adds up the files that can be read. It reads a few entries at a time, so
// that a huge directory cannot hold it past ctx.
func Size(ctx context.Context, dir *os.Root) int64 { return sizeOf(ctx, dir, 0) }

func sizeOf(ctx context.Context, dir *os.Root, depth int) (size int64) {
	const batch = 256
	listing, err := dir.Open(".")
	if err != nil {
		return 0
	}
	defer listing.Close()
	for err == nil && ctx.Err() == nil {
		var entries []fs.FileInfo
		entries, err = listing.Readdir(batch)
		for _, entry := range entries {
			if entry.Mode().IsRegular() {
				size += entry.Size()
			} else if entry.IsDir() && depth < MaxOpenDepth && !IsMountPoint(listing, entry) {
				size += sizeBelow(ctx, dir, entry.Name(), depth+1)
			}
		}
	}
	return size
}

func sizeBelow(ctx context.Context, dir *os.Root, name string, depth int) int64 {
	child, err := dir.OpenRoot(name)
	if err != nil {
		return 0
	}
	defer child.Close()
	return sizeOf(ctx, child, depth)
}

// IsMountPoint reports whether an entry of parent belongs to another mount.
func IsMountPoint(parent *os.File, entry fs.FileInfo) bool {
	around, err := parent.Stat()
	return err != nil ||
		around.Sys().(*syscall.Stat_t).Dev != entry.Sys().(*syscall.Stat_t).Dev ||
		isBindMount(parent, entry.Name())
}
