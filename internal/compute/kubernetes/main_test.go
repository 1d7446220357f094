//go:build !full

package kubernetes_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"berth/internal/compute/kubernetes/clustertest"
	"berth/internal/harness/openclaw/openclawtest"
)

var controlPlane *clustertest.Cluster

func sharedCluster() (*clustertest.Cluster, error) { return controlPlane, nil }

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return
	}
	if err := startAndRun(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func startAndRun(ctx context.Context, m *testing.M) error {
	dir, err := os.MkdirTemp("", "cluster")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	state := filepath.Join(dir, "state")
	if err := errors.Join(os.Mkdir(state, 0o700), openclawtest.Install(ctx), build(ctx, dir)); err != nil {
		return err
	}
	if controlPlane, err = clustertest.Start(ctx, state); err != nil {
		return err
	}
	defer controlPlane.Stop()
	m.Run()
	return nil
}
