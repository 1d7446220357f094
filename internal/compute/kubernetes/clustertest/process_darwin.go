package clustertest

import "syscall"

// diesWithParent asks for nothing, since macOS has no such request.
func diesWithParent() *syscall.SysProcAttr { return nil }
