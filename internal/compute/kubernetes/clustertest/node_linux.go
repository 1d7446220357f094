//go:build full

package clustertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"berth/internal/toolchain"
)

// NodeAddress is where Pods reach the tests' servers. They have no route to anywhere but it and each other.
const NodeAddress = "10.88.0.1"

const (
	podNetwork     = "10.88.0.0"
	podNetworkBits = "/16"
	nodeName       = "node"
	crunVersion    = "1.27"

	// memoryDir is private to the namespaces, and goes with them.
	memoryDir        = "/run"
	containerdRoot   = memoryDir + "/containerd-root"
	containerdSocket = memoryDir + "/containerd/containerd.sock"
)

// containerdConfig takes the directory of the network plugins and the cluster's.
const containerdConfig = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "` + baseImage + `"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = {bin_dir = %[1]q, conf_dir = "%[2]s/cni"}

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {BinaryName = "%[2]s/crun"}
`

const networkConfig = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
	"type": "bridge", "bridge": "pods",
	"ipam": {"type": "host-local", "subnet": "` + podNetwork + podNetworkBits + `", "gateway": "` + NodeAddress + `"}
}]}`

// Anyone may use this kubelet, since its network has only the tests in it.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://` + containerdSocket + `
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
volumePluginDir: ` + memoryDir + `/volume-plugins
# Nothing answers there, but without one every Pod gets a warning.
clusterDNS: [10.96.0.10]
resolvConf: ""
# An image that was collected could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: "0%"}
`

// nodePrograms says where a node's programs are, besides the kubelet.
type nodePrograms struct{ containerd, ctr, networkPlugins, crun string }

func prepareNode(ctx context.Context) error {
	_, err := installNode(ctx)
	return err
}

func installNode(ctx context.Context) (nodePrograms, error) {
	cache, err := toolchain.DefaultDir()
	if err != nil {
		return nodePrograms{}, err
	}
	unpacked := filepath.Join(cache, "containerd")
	if _, err := os.Stat(unpacked); err != nil {
		return nodePrograms{}, fmt.Errorf(`%w; "make test-full" puts containerd there`, err)
	}
	bin, err := fromCondaForge(ctx, "crun-"+crunVersion, "crun="+crunVersion)
	return nodePrograms{
		containerd:     filepath.Join(unpacked, "usr/bin/containerd"),
		ctr:            filepath.Join(unpacked, "usr/bin/ctr"),
		networkPlugins: filepath.Join(unpacked, "usr/lib/cni"),
		crun:           filepath.Join(bin, "crun"),
	}, err
}

func startWithKubelet(ctx context.Context, dir string, files Files) (*Cluster, error) {
	programs, err := installNode(ctx)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(memoryDir, "files")
	if err != nil {
		return nil, err
	}
	var (
		building errgroup.Group
		extra    map[string]string
	)
	building.Go(func() (err error) {
		extra, err = files(ctx, scratch)
		return err
	})
	c, err := Start(ctx, dir)
	if err != nil {
		return nil, errors.Join(err, building.Wait())
	}
	if err = building.Wait(); err == nil {
		err = c.startNode(ctx, programs, extra)
	}
	if err != nil {
		c.Stop()
		return nil, fmt.Errorf("start a node: %w", err)
	}
	return c, nil
}

func (c *Cluster) startNode(ctx context.Context, programs nodePrograms, extra map[string]string) error {
	base, err := c.restoreBaseImage(ctx, programs)
	if err != nil {
		return err
	}
	if err := c.startContainerd(ctx, programs, containerdRoot); err != nil {
		return err
	}
	top := layer{}
	for path, source := range extra {
		top.put(path, entry{source: source})
	}
	if _, err := programs.importImage(ctx, Image, []string{"/usr/local/bin/berth"}, top, base); err != nil {
		return err
	}
	return c.startKubelet(ctx)
}

// control runs containerd's client on what the kubelet sees.
func (p nodePrograms) control(ctx context.Context, args ...string) (string, error) {
	return output(exec.CommandContext(ctx, p.ctr, append([]string{"--address", containerdSocket, "--namespace", "k8s.io"}, args...)...))
}

func (c *Cluster) startContainerd(ctx context.Context, programs nodePrograms, root string) error {
	err := c.write(map[string]string{
		"containerd.toml":   fmt.Sprintf(containerdConfig, programs.networkPlugins, c.dir),
		"cni/pods.conflist": networkConfig,
		"crun":              fmt.Sprintf("#!/bin/sh\nexec %q --cgroup-manager=disabled \"$@\"\n", programs.crun),
	})
	if err != nil {
		return err
	}
	if err := os.Chmod(c.path("crun"), 0o700); err != nil {
		return err
	}
	if err := c.launch(programs.containerd, "--config=containerd.toml", "--root="+root); err != nil {
		return err
	}
	return c.await(ctx, func(ctx context.Context) error {
		_, err := programs.control(ctx, "version")
		return err
	})
}

func (c *Cluster) startKubelet(ctx context.Context) error {
	if err := c.write(map[string]string{"kubelet.yaml": kubeletConfig}); err != nil {
		return err
	}
	err := c.launch(c.program("kubelet"), "--config=kubelet.yaml", "--kubeconfig="+c.Kubeconfig,
		"--root-dir="+memoryDir+"/kubelet", "--hostname-override="+nodeName, "--node-ip="+NodeAddress)
	if err != nil {
		return err
	}
	c.realNode = nodeName
	return c.await(ctx, func(ctx context.Context) error {
		var node corev1.Node
		if err := c.core.Get().Resource("nodes").Name(nodeName).Do(ctx).Into(&node); err != nil {
			return err
		}
		if !slices.ContainsFunc(node.Status.Conditions, func(each corev1.NodeCondition) bool {
			return each.Type == corev1.NodeReady && each.Status == corev1.ConditionTrue
		}) {
			return fmt.Errorf("the node is not ready: %v", node.Status.Conditions)
		}
		return nil
	})
}
