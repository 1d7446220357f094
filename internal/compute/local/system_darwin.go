package local

import "syscall"

// ownSession detaches a process from Berth's terminal. macOS cannot end it
// with a Berth that is killed; the next Start or Stop does.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
