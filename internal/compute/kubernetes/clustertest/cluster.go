// Package clustertest runs a real Kubernetes control plane on loopback, for
// tests and benchmarks.
//
// A cluster from [Start] has no kubelet, so Pods stay unscheduled until
// [Tenant.SimulateNode]. With the build tag "full", WithKubelet gives root a
// cluster in which they really run.
package clustertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"berth/internal/toolchain"
)

const (
	kubernetesVersion = "1.34.3"
	etcdVersion       = "3.4.16"
)

// Cluster is a running control plane. Parallel tests may share one, each with a
// [Tenant] of its own, unless they stop the API server.
type Cluster struct {
	// Kubeconfig is the administrator's file.
	Kubeconfig string

	dir, bin  string
	port      int
	core      *rest.RESTClient
	apiServer *process
	// processes holds the others, in the order that they started.
	processes []*process
	tenants   atomic.Int64
	// realNode names the node that has a kubelet, if one does.
	realNode string

	// The controllers that run in this process end with lifetime.
	lifetime    context.Context
	end         context.CancelFunc
	controllers sync.WaitGroup
}

// Prepare installs Kubernetes in the user's cache, unless it is there. [Start]
// does too, so this is for a caller that is about to leave the network.
func Prepare(ctx context.Context) error {
	_, err := installKubernetes(ctx)
	return err
}

func installKubernetes(ctx context.Context) (bin string, err error) {
	return fromCondaForge(ctx, "kubernetes-"+kubernetesVersion+"-etcd-"+etcdVersion,
		"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd="+etcdVersion)
}

func fromCondaForge(ctx context.Context, name string, specs ...string) (bin string, err error) {
	dir, err := toolchain.DefaultDir()
	if err != nil {
		return "", err
	}
	return (&toolchain.Cache{Dir: dir}).CondaForge(ctx, name, specs...)
}

// Start returns a cluster that keeps its data and its programs' logs in dir,
// which must be empty. The context bounds only the start: the cluster runs
// until [Cluster.Stop], or on Linux until this process ends.
func Start(ctx context.Context, dir string) (*Cluster, error) {
	bin, err := installKubernetes(ctx)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	c := &Cluster{Kubeconfig: filepath.Join(dir, adminFile), dir: dir, bin: bin}
	c.lifetime, c.end = context.WithCancel(context.WithoutCancel(ctx))
	for _, step := range []func(context.Context) error{
		c.writeSettings, c.startEtcd, c.StartAPIServer, c.startControllers, c.provisionVolumes,
	} {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, fmt.Errorf("start Kubernetes: %w", err)
		}
	}
	return c, nil
}

// Stop ends the cluster's programs and waits for them. It leaves the directory.
func (c *Cluster) Stop() {
	c.end()
	c.controllers.Wait()
	c.StopAPIServer()
	c.killFrom(0)
}

// Kubectl runs kubectl as the administrator and returns what it printed. The
// error holds what it complained of.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, c.program("kubectl"), args...)
	// With another home, the user's own preferences and cache play no part.
	cmd.Env = []string{"HOME=" + c.dir, "KUBECONFIG=" + c.Kubeconfig}
	cmd.Stdin = strings.NewReader(stdin)
	return output(cmd)
}

// output runs a program to its end.
func output(cmd *exec.Cmd) (string, error) {
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(exit.Stderr))
	}
	return string(printed), err
}

func (c *Cluster) program(name string) string { return filepath.Join(c.bin, name) }

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

// write makes files in the cluster's directory, from their names and contents.
func (c *Cluster) write(files map[string]string) error {
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(c.path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
