package local

import "syscall"

// ownSession detaches a process from Berth's terminal, and ends it with Berth.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
