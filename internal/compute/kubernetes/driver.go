// Package kubernetes is the Compute Driver that runs each Agent as a StatefulSet
// of one Pod, with a volume claim of its own.
//
// It stores nothing. What is running comes from informers, and what is Berth's
// from the labels of each object. It reaches into a Pod only through the API
// server, where it speaks to package pod.
package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"berth/internal/compute"
	"berth/internal/keyed"
)

// Options configures a [Driver]. Image and BerthURL are required.
type Options struct {
	// Kubeconfig defaults to what kubectl would use, or else to the Pod that Berth is in.
	Kubeconfig string
	// Namespace is where the Agents' objects go. It defaults to the kubeconfig's.
	Namespace string
	// InstallationID tells this Installation's claims from any other's in the namespace.
	InstallationID string
	// Image holds Berth and the runtimes.
	Image string
	// BerthURL is where Pods reach Berth.
	BerthURL string
	compute.Offer

	// StorageClass defaults to the cluster's default one.
	StorageClass string
	// VolumeSize is in bytes. The default is 10 GiB.
	VolumeSize int64
	// MemoryLimit is in bytes, for each container. The default is 4 GiB.
	MemoryLimit int64
	// CPULimit is in cores, for each container. The default is 2.
	CPULimit resource.Quantity

	// OnChange is called after an Agent's Observation may have changed. It may call
	// Observe, and must not block.
	OnChange func(agentID string)
	Logger   *slog.Logger

	// Patience is how long the cluster may take to start a Pod for a command, or to
	// remove an object. The default is 2 min.
	Patience time.Duration
	// IdleAfter is how long a stopped Agent keeps the Pod that its last command
	// needed. The default is 2 min.
	IdleAfter time.Duration
}

func (o Options) withDefaults() Options {
	o.VolumeSize = cmp.Or(o.VolumeSize, 10<<30)
	o.MemoryLimit = cmp.Or(o.MemoryLimit, 4<<30)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Patience = cmp.Or(o.Patience, 2*time.Minute)
	o.IdleAfter = cmp.Or(o.IdleAfter, 2*time.Minute)
	if o.CPULimit.IsZero() {
		o.CPULimit = resource.MustParse("2")
	}
	if o.OnChange == nil {
		o.OnChange = func(string) {}
	}
	return o
}

// Driver implements [compute.Driver].
type Driver struct {
	compute.Offer
	options Options
	// home is the namespace that Berth itself is in.
	home string
	api  *api
	view *view
	// turns is held, by Agent ID, while the Agent's objects change.
	turns  keyed.Mutex
	visits *visits

	stop       context.CancelFunc
	background sync.WaitGroup
}

var _ compute.Driver = (*Driver)(nil)

// silenceClient drops client-go's own reports, which repeat what the driver says
// in plainer words, and would not be in the format of Berth's log.
var silenceClient = sync.OnceFunc(func() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) })

// New returns a Driver at once, which begins to watch the cluster.
func New(options Options) (*Driver, error) { return open(options, (*Driver).retireIdle) }

// NewSurveyor returns a driver that can look at an Installation's objects and put them
// to rest, beside its server. It has no image to start a Pod from, and ends none for being
// idle, which only the server can know.
func NewSurveyor(kubeconfig, namespace, installationID string) (compute.Surveyor, error) {
	return open(Options{Kubeconfig: kubeconfig, Namespace: namespace, InstallationID: installationID})
}

// open runs each chore until the driver is closed.
func open(options Options, chores ...func(*Driver, context.Context)) (*Driver, error) {
	options = options.withDefaults()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = options.Kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil)
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("Berth is not in a Pod and found no kubeconfig; name one with --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	home, _, err := kubeconfig.Namespace()
	if err != nil {
		return nil, err
	}
	options.Namespace = cmp.Or(options.Namespace, home)
	d := &Driver{Offer: options.Offer, options: options, home: home, visits: newVisits()}
	if d.api, err = newAPI(config, options.Namespace); err != nil {
		return nil, err
	}
	d.view = newView(d.api, options.OnChange, options.Logger)

	silenceClient()
	ctx, stop := context.WithCancel(context.Background())
	d.stop = stop
	d.background.Go(func() { d.view.keep(ctx) })
	for _, chore := range chores {
		d.background.Go(func() { chore(d, ctx) })
	}
	return d, nil
}

// Prepare implements [compute.Driver].
func (d *Driver) Prepare(ctx context.Context, _ func(string)) error {
	_, err := d.view.await(ctx)
	return err
}

// Capabilities implements [compute.Driver].
func (d *Driver) Capabilities() compute.Capabilities {
	return compute.Capabilities{Modes: d.Modes(), Provisions: d.Modes(), Memory: compute.MemoryLimit{
		Bytes: d.options.MemoryLimit, Enforced: true,
		How: "Kubernetes holds each container of the Agent's Pod to the limit, and restarts one that passes it",
	}}
}

// Memory implements [compute.Driver]. Only a metrics server could tell, by being polled.
func (*Driver) Memory(string) int64 { return 0 }

// Close implements [compute.Driver]. The Agents keep running.
func (d *Driver) Close(context.Context) error {
	d.stop()
	d.background.Wait()
	return nil
}

// change runs work while the cluster is in view and nothing else changes the Agent.
func (d *Driver) change(ctx context.Context, agentID string, work func() error) error {
	unlock, err := d.turns.Lock(ctx, agentID)
	if err != nil {
		return err
	}
	defer unlock()
	return d.ask(ctx, agentID, work)
}

// ask runs work while the cluster is in view, and words its failure.
func (d *Driver) ask(ctx context.Context, agentID string, work func() error) error {
	if err := compute.CheckID(agentID); err != nil {
		return err
	}
	seen, err := d.view.await(ctx)
	if err != nil {
		return err
	}
	if err = work(); err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	// A server that is going or coming back can refuse in any way.
	if isFromServer(err) && (isOutage(err) || seen.lost.Err() != nil) {
		d.view.lose(seen, err)
		return errOutage(err)
	}
	return explain(err)
}
