package local

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"berth/internal/compute/agentfs"
)

// Obstacles implements [compute.Machine].
func (d *Driver) Obstacles(ctx context.Context) (obstacles []error, err error) {
	for _, top := range []string{d.storage.places(), d.storage.trash()} {
		if err := unlessMissing(mayEmpty(top)); err != nil {
			obstacles = append(obstacles, cannot("change", top, err))
			continue
		}
		// An Agent may be changing its files, so one that cannot be read is passed over.
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, unread error) error {
			if unread != nil || path == top {
				return ctx.Err()
			}
			if cause := obstacleAt(path); cause != nil {
				if obstacles = append(obstacles, cannot("remove", path, cause)); entry.IsDir() {
					return fs.SkipDir
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return obstacles, nil
}

// obstacleAt foresees what [removeByPrefix] would meet. The right to remove a
// file comes from its directory, and one's own directory can be made writable.
func obstacleAt(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil // It has gone, or is in a closed directory of this user's.
	case isImmutable(path):
		return syscall.EPERM
	case !info.IsDir():
		return nil
	}
	if parent, err := os.Open(filepath.Dir(path)); err == nil {
		defer parent.Close()
		if agentfs.IsMountPoint(parent, info) {
			return errMountPoint
		}
	}
	switch self := os.Geteuid(); {
	case self == 0, self == int(info.Sys().(*syscall.Stat_t).Uid):
		return nil
	case info.Mode()&fs.ModeSticky != 0:
		return syscall.EPERM
	}
	return unlessMissing(mayEmpty(path))
}

func mayEmpty(dir string) error {
	return unix.Faccessat(unix.AT_FDCWD, dir, unix.R_OK|unix.W_OK|unix.X_OK, unix.AT_EACCESS)
}

// OtherOwner names the user to whom path belongs, unless that is this one.
func OtherOwner(path string) (name string, isOther bool) {
	info, err := os.Stat(path)
	if err != nil {
		return "", false
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return userName(owner), owner != os.Geteuid()
}
