package main

import (
	"cmp"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"berth/internal/app"
	"berth/internal/compute"
	"berth/internal/compute/kubernetes"
	"berth/internal/compute/local"
	"berth/internal/installation"
	"berth/internal/toolchain"
)

const onKubernetes = "kubernetes"

// computeFlags choose where Agents run.
type computeFlags struct {
	Compute   string `default:"local" enum:"local,kubernetes" help:"Where Agents run: local or kubernetes."`
	Isolation string `default:"auto" enum:"auto,none" help:"Whether local Agents run in a sandbox: auto or none."`

	Kubeconfig          string `group:"Kubernetes" type:"path" placeholder:"FILE" help:"The cluster and Berth's credentials for it. The default is kubectl's, or else those of the Pod that Berth is in."`
	KubernetesNamespace string `group:"Kubernetes" placeholder:"NAME" help:"Where the Agents' objects go. The default is the kubeconfig's namespace."`
}

// podFlags say what an Agent gets on Kubernetes.
type podFlags struct {
	KubernetesImage        string `group:"Kubernetes" placeholder:"IMAGE" help:"The runtime image, built from this version of Berth."`
	AgentURL               string `group:"Kubernetes" placeholder:"URL" help:"Where Pods reach Berth, such as http://berth.berth.svc:8700."`
	KubernetesStorageClass string `group:"Kubernetes" placeholder:"NAME" help:"The class of each Agent's volume, if not the cluster's default."`
	KubernetesVolumeSize   string `group:"Kubernetes" default:"10Gi" placeholder:"SIZE" help:"The size of each new Agent's volume. The default is ${default}."`
	KubernetesCPU          string `group:"Kubernetes" default:"2" placeholder:"CORES" help:"How much CPU each container may use. The default is ${default}."`
}

// site is what either driver is told of the server.
type site struct {
	dataDir string
	// ownURL is where the server listens, and prefix the path of its public address.
	ownURL, prefix string
	isLoopback     bool
	offer          compute.Offer
	log            *slog.Logger
}

// chooseDriver gives parts a driver, and the settings that suit it. It returns where that puts Agents.
func (c serveCommand) chooseDriver(parts *app.Parts, at site, cache *toolchain.Cache) (venue installation.Venue, err error) {
	if c.Compute != onKubernetes {
		parts.Driver, err = local.New(local.Options{
			DataDir: at.dataDir, BerthURL: at.ownURL, Offer: at.offer,
			Isolation: local.Isolation(c.Isolation), RequireSandbox: !at.isLoopback, Bubblewrap: cache.Bubblewrap,
			MemoryLimit: int64(c.AgentMemory), OnChange: parts.Changes.Notify, Logger: at.log,
		})
		return installation.Venue{Driver: installation.LocalDriver}, err
	}
	options, agentURL, err := c.kubernetesOptions()
	if err != nil {
		return venue, err
	}
	options.InstallationID = parts.Installation.ID
	options.BerthURL = agentURL.Scheme + "://" + agentURL.Host + cmp.Or(agentURL.Path, at.prefix)
	options.Offer, options.OnChange, options.Logger = at.offer, parts.Changes.Notify, at.log
	parts.AgentHost = agentURL.Hostname()
	// Runtimes start on other machines, and a look at a stopped Agent's files takes a Pod.
	parts.Limits.Starting, parts.LookTimeout = 32, 30*time.Second
	driver, err := kubernetes.New(options)
	if err != nil {
		return venue, err
	}
	parts.Driver = driver
	return installation.Venue{Driver: onKubernetes, Namespace: driver.Namespace()}, nil
}

func (c serveCommand) kubernetesOptions() (options kubernetes.Options, agentURL *url.URL, err error) {
	options = kubernetes.Options{
		Kubeconfig: c.Kubeconfig, Namespace: c.KubernetesNamespace, Image: strings.TrimSpace(c.KubernetesImage),
		StorageClass: c.KubernetesStorageClass, MemoryLimit: int64(c.AgentMemory),
	}
	if options.Image == "" {
		return options, nil, errors.New("--compute kubernetes needs --kubernetes-image, the runtime image that was built from this version of Berth")
	}
	if options.MemoryLimit == 0 {
		return options, nil, errors.New("--agent-memory cannot be off on Kubernetes, where every container has a limit; give a size such as 4GiB")
	}
	if agentURL, err = parsePublicURL(c.AgentURL); err != nil {
		return options, nil, errors.New("--compute kubernetes needs --agent-url, where Pods reach Berth, such as http://berth.berth.svc:8700")
	}
	var size memory
	if err := size.UnmarshalText([]byte(c.KubernetesVolumeSize)); err != nil || size == 0 {
		return options, nil, errors.New("--kubernetes-volume-size must be a size of 64Mi or more, such as 10Gi")
	}
	options.VolumeSize = int64(size)
	if options.CPULimit, err = resource.ParseQuantity(strings.TrimSpace(c.KubernetesCPU)); err != nil || options.CPULimit.Sign() <= 0 {
		return options, nil, errors.New("--kubernetes-cpu must be a number of cores, such as 2 or 500m")
	}
	return options, agentURL, nil
}

func (c serveCommand) checkCompute() (err error) {
	if c.Compute == onKubernetes {
		_, _, err = c.kubernetesOptions()
	}
	return err
}
