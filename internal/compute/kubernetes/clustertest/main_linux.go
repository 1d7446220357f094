//go:build full

package clustertest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
)

// insideVariable tells the second run of the test binary from the first.
const insideVariable = "CLUSTERTEST_INSIDE"

//go:embed isolate.sh
var isolateScript string

// Files names what a caller adds to the runtime image: each key is a path in
// the image, and its value a file of this machine. It may build them in
// scratch, which lasts as long as the tests.
type Files func(ctx context.Context, scratch string) (map[string]string, error)

var withKubelet = func() (*Cluster, error) {
	return nil, errors.New("real Pods need clustertest.Main as the package's TestMain")
}

// WithKubelet returns the test binary's one cluster in which Pods really run,
// and starts it on first need. [Main] stops it.
func WithKubelet() (*Cluster, error) { return withKubelet() }

// Main is the whole of a TestMain, for root. It runs the prepare steps, which may
// use the network, and then starts the test binary again in namespaces of its
// own, whose network has only loopback and [NodeAddress]. It does not return.
//
// The tests run in a new process, so a prepare step can leave its results only
// on disk or in the environment.
func Main(m *testing.M, files Files, prepare ...func(context.Context) error) {
	if os.Getenv(insideVariable) != "" {
		os.Exit(runTests(m, files))
	}
	err := isolate(context.Background(), prepare)
	fmt.Fprintln(os.Stderr, "clustertest:", err)
	os.Exit(1)
}

// isolate replaces this process with unshare, which passes on the exit status
// of the tests. Whatever they leave running ends with them. It returns only on failure.
func isolate(ctx context.Context, prepare []func(context.Context) error) error {
	if os.Geteuid() != 0 {
		return errors.New("real Pods need root")
	}
	for _, step := range append([]func(context.Context) error{Prepare, prepareNode}, prepare...) {
		if err := step(ctx); err != nil {
			return err
		}
	}
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := []string{
		unshare, "--net", "--mount", "--propagation=private", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc",
		"sh", "-c", isolateScript, "isolate.sh", NodeAddress + podNetworkBits, self,
	}
	return syscall.Exec(unshare, append(command, os.Args[1:]...), append(os.Environ(), insideVariable+"=1"))
}

func runTests(m *testing.M, files Files) (status int) {
	var (
		dir     string
		cluster *Cluster
	)
	withKubelet = sync.OnceValues(func() (_ *Cluster, err error) {
		if dir, err = os.MkdirTemp("", "cluster"); err == nil {
			cluster, err = startWithKubelet(context.Background(), dir, files)
		}
		return cluster, err
	})
	status = m.Run()
	if cluster != nil {
		cluster.Stop()
	}
	if status == 0 {
		_ = os.RemoveAll(dir) // The tests have passed, whatever is left.
	} else if dir != "" {
		fmt.Fprintln(os.Stderr, "The cluster's logs and volumes are in", dir)
	}
	return status
}
