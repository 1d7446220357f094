package local

import (
	"os"
	"syscall"
)

// ownSession detaches a process from Berth's terminal. macOS cannot end it
// with a Berth that is killed; the next Start or Stop does.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// isBindMount is always false: on macOS every mount has its own device number.
func isBindMount(*os.File, string) bool { return false }
