package harnesstest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Process is a live process on the machine.
type Process struct {
	PID  int
	Args []string
}

// IsRuntime reports whether p is the stand-in itself, and not its sandbox or child.
func (p Process) IsRuntime() bool { return len(p.Args) > 1 && p.Args[1] == runtimeRole }

// IsStubbornChild reports whether p is the child of [Behavior.StubbornChild].
func (p Process) IsStubbornChild() bool { return len(p.Args) > 1 && p.Args[1] == childRole }

// Processes lists the live processes of an Agent: the stand-in, its children
// and the sandbox around any runtime. It goes by the paths on the command lines
// in /proc, which the driver does not use, so it can check the driver's claims.
func Processes(t testing.TB, agentID string) []Process {
	t.Helper()
	entries, err := os.ReadDir("/proc")
	require.NoError(t, err)
	var found []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A process that has ended has no command line.
		commandLine, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		if strings.Contains(string(commandLine), "/"+agentID+"/settings") {
			found = append(found, Process{pid, strings.Split(strings.TrimSuffix(string(commandLine), "\x00"), "\x00")})
		}
	}
	return found
}

// Runtimes is [Processes] narrowed to the stand-in itself. An Agent that runs
// exactly once has one.
func Runtimes(t testing.TB, agentID string) []Process {
	t.Helper()
	return slices.DeleteFunc(Processes(t, agentID), func(p Process) bool { return !p.IsRuntime() })
}
