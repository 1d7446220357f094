//go:build full

package kubernetes_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"berth/internal/compute/kubernetes/clustertest"
	"berth/internal/compute/kubernetes/pod"
	"berth/internal/harness/harnesstest"
)

var sharedCluster = clustertest.WithKubelet

func TestMain(m *testing.M) {
	harnesstest.RunIfStandIn()
	clustertest.Main(m, func(ctx context.Context, scratch string) (map[string]string, error) {
		self, err := os.Executable()
		err = errors.Join(err, build(ctx, scratch))
		return map[string]string{pod.Program: binary, harnesstest.ProgramIn(pod.Runtimes): self}, err
	})
}
