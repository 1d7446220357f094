package proctree

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const stateZombie = 5 // SZOMB in <sys/proc.h>.

func describeAll() ([]Process, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	all := make([]Process, len(table))
	for i := range table {
		all[i] = fromKernel(&table[i])
	}
	return all, nil
}

func describe(pid int) (Process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, false
	}
	return fromKernel(info), true
}

func fromKernel(info *unix.KinfoProc) Process {
	return Process{
		PID:     int(info.Proc.P_pid),
		Parent:  int(info.Eproc.Ppid),
		Name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
		group:   int(info.Eproc.Pgid),
		started: info.Proc.P_starttime.Nano(),
		ended:   info.Proc.P_stat == stateZombie,
	}
}

// environment returns the NUL-separated variables that a process began with,
// or nothing for one that has gone or is another user's.
func environment(pid int) []byte {
	// The kernel gives the argument count, the program's path, padding, the
	// arguments and then the environment.
	const countSize = 4
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < countSize {
		return nil
	}
	_, rest, _ := bytes.Cut(raw[countSize:], []byte{0})
	rest = bytes.TrimLeft(rest, "\x00")
	for range binary.NativeEndian.Uint32(raw) {
		_, rest, _ = bytes.Cut(rest, []byte{0})
	}
	return rest
}

// MeasuresMemory is false: macOS tells a process's memory only through its C library.
const MeasuresMemory = false

func memoryOf(int) int64 { return 0 }
