package local

import "golang.org/x/sys/unix"

// isImmutable reports whether a flag keeps even the owner from removing path.
func isImmutable(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Flags&(unix.UF_IMMUTABLE|unix.SF_IMMUTABLE|unix.UF_APPEND|unix.SF_APPEND) != 0
}
