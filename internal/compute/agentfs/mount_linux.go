package agentfs

import (
	"os"

	"golang.org/x/sys/unix"
)

// isBindMount recognises the mounts that a device number does not give away.
// Kernels before 5.8 cannot tell.
func isBindMount(dir *os.File, name string) bool {
	var stat unix.Statx_t
	err := unix.Statx(int(dir.Fd()), name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, 0, &stat)
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
