package local

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"berth/internal/compute/agentfs"
	"berth/internal/compute/proctree"
	"berth/internal/fault"
)

// errMountPoint marks a directory that belongs to another mount.
var errMountPoint = errors.New("is a mount point")

// cannot explains why Berth failed to do something to path, and how to put it
// right. An error that the system did not raise, or a fault, passes unchanged.
func cannot(verb, path string, err error) error {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	var explanation string
	switch _, explained := errors.AsType[*fault.Error](err); {
	case explained:
		return err
	case errors.Is(err, errMountPoint), errno == syscall.EBUSY:
		explanation = "something is mounted there. Run “sudo umount " + shellWord(path) + "”, then try again"
	case errors.Is(err, fs.ErrPermission):
		explanation = explainPermission(path)
	case errno == syscall.ENOSPC, errno == syscall.EDQUOT:
		explanation = "the disk is full. Free some space, then try again"
	case fromSystem:
		explanation = errno.Error() + ". Check that path and its disk, then try again"
	default:
		return err
	}
	return fault.New(fault.DependencyUnavailable, "Berth cannot %s %s: %s", verb, displayable(path), explanation).Because(err)
}

// explainPermission blames the directory around path first, since the right to
// change an entry comes from its directory.
func explainPermission(path string) string {
	return cmp.Or(obstacle(filepath.Dir(path)), obstacle(path),
		"it belongs to "+userName(os.Geteuid())+" but is protected. Clear any immutable flag on it and on its directory, then try again")
}

// obstacle says why Berth may not change what is in path, and the command that
// mends that. It is empty if neither the owner nor the mode is the reason.
func obstacle(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	self, owner := os.Geteuid(), int(info.Sys().(*syscall.Stat_t).Uid)
	switch {
	case owner != self:
		return fmt.Sprintf("%s belongs to %s, and Berth runs as %s. Run “sudo chown -hR %s %s”, then try again",
			displayable(path), userName(owner), userName(self), userName(self), shellWord(path))
	case info.IsDir() && info.Mode().Perm()&agentfs.DirMode != agentfs.DirMode:
		return fmt.Sprintf("%s belongs to %s but is protected. Run “sudo chmod u+rwx %s”, then try again",
			displayable(path), userName(self), shellWord(path))
	}
	return ""
}

func userName(uid int) string {
	if found, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return found.Username
	}
	return strconv.Itoa(uid)
}

// shellWord quotes a path for a command that a person will paste. The Agent
// chose the name, so it must not be able to add a command of its own.
func shellWord(path string) string {
	return "'" + strings.ReplaceAll(displayable(path), "'", `'\''`) + "'"
}

// displayable keeps a name that an Agent chose from steering a terminal.
func displayable(name string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return '?'
		}
		return r
	}, name)
}

func describeProcess(p proctree.Process) string {
	return fmt.Sprintf("process %d (%s)", p.PID, displayable(p.Name))
}

// explainSurvivor words a process that will not stop. Any other error passes unchanged.
func explainSurvivor(err error) error {
	survivor, survived := errors.AsType[*proctree.SurvivorError](err)
	if !survived {
		return err
	}
	return fault.New(fault.DependencyUnavailable,
		"The Agent's %s will not stop. It may belong to another user or be waiting for a disk. Run “sudo kill -9 %d”, then try again",
		describeProcess(survivor.Process), survivor.PID)
}
