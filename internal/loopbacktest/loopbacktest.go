// Package loopbacktest runs a package's tests in a network namespace that has
// only loopback, so that a real runtime or browser under test cannot reach
// anything but the servers that the tests start.
package loopbacktest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"berth/internal/toolchain"
)

// insideVariable tells the second run of the test binary from the first.
const insideVariable = "LOOPBACKTEST_INSIDE"

// Main is the whole of a TestMain. It runs the prepare steps, which may use the
// network, and then starts the test binary again inside the namespace, with the
// same flags, environment, files and working directory. It does not return.
//
// The tests run in a new process, so a prepare step can leave its results only
// on disk or in the environment.
func Main(m *testing.M, prepare ...func(context.Context) error) { run(m, nil, prepare) }

// MainWithDisk is [Main] for tests that fill a disk. They find an empty one of
// size bytes at dir, which no other process sees.
func MainWithDisk(m *testing.M, dir string, size int) {
	run(m, []string{"--size", strconv.Itoa(size), "--tmpfs", dir}, nil)
}

func run(m *testing.M, mounts []string, prepare []func(context.Context) error) {
	if os.Getenv(insideVariable) != "" {
		os.Exit(m.Run())
	}
	err := enter(context.Background(), mounts, prepare)
	fmt.Fprintln(os.Stderr, "loopbacktest:", err)
	os.Exit(1)
}

// enter replaces this process with bubblewrap, which passes on the exit status
// of the tests. It returns only on failure.
func enter(ctx context.Context, mounts []string, prepare []func(context.Context) error) error {
	for _, step := range prepare {
		if err := step(ctx); err != nil {
			return err
		}
	}
	dir, err := toolchain.DefaultDir()
	if err != nil {
		return err
	}
	bwrap, err := (&toolchain.Cache{Dir: dir}).Bubblewrap(ctx, nil)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := slices.Concat([]string{bwrap, "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"}, mounts, []string{"--", self}, os.Args[1:])
	return syscall.Exec(bwrap, command, append(os.Environ(), insideVariable+"=1"))
}
