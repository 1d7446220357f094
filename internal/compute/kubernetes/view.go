package kubernetes

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"berth/internal/fault"
	"berth/internal/live"
)

const (
	reconnectDelay = time.Second
	byAgent        = "agent"
)

var errFirstLook = fault.New(fault.DependencyUnavailable, "Berth is taking its first look at the cluster")

// view keeps the Agents' objects in memory, and knows when it is out of date.
//
// An informer hides an outage, and serves what it last saw. So the first failed
// request ends them all, and new ones begin once the API server is ready.
type view struct {
	api      *api
	onChange func(agentID string)
	log      *slog.Logger

	current atomic.Pointer[sight]
	// changes wakes those who wait on an Agent, and looked those who wait for the first look.
	changes live.Hub
	looked  chan struct{}
	once    sync.Once
}

// sight is one unbroken spell of watching, or else the reason why there is none.
type sight struct {
	blind                  error
	sets, pods, complaints cache.Indexer
	// lost ends with the spell.
	lost context.Context
	end  context.CancelCauseFunc
}

func newView(a *api, onChange func(string), log *slog.Logger) *view {
	v := &view{api: a, onChange: onChange, log: log, looked: make(chan struct{})}
	v.current.Store(&sight{blind: errFirstLook})
	return v
}

// await waits only for the first look. Later it fails for as long as the driver is blind.
func (v *view) await(ctx context.Context) (*sight, error) {
	select {
	case <-v.looked:
		s := v.current.Load()
		return s, s.blind
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// until waits for the view of an Agent to meet a condition.
func (v *view) until(ctx context.Context, agentID string, holds func(snapshot) bool) error {
	s, err := v.await(ctx)
	if err != nil {
		return err
	}
	changed, stop := v.changes.Watch(agentID)
	defer stop()
	for !holds(s.of(agentID)) {
		select {
		case <-changed:
		case <-s.lost.Done():
			return errOutage(context.Cause(s.lost))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (v *view) keep(ctx context.Context) {
	for ctx.Err() == nil {
		v.watch(ctx)
		select {
		case <-time.After(reconnectDelay):
		case <-ctx.Done():
		}
	}
}

// watch returns once its sight is lost.
func (v *view) watch(ctx context.Context) {
	s := new(sight)
	s.lost, s.end = context.WithCancelCause(ctx)
	defer s.end(nil)
	// Until it is ready, a server that has just started may deny what it will allow, even this.
	if err := v.api.clients[pods.group].Get().AbsPath("/readyz").Timeout(requestTimeout).Do(ctx).Error(); err != nil {
		v.show(&sight{blind: errOutage(err)})
		return
	}

	var running sync.WaitGroup
	defer running.Wait()
	var synced []cache.InformerSynced
	inform := func(of kind, example runtime.Object, only metav1.ListOptions) cache.Indexer {
		store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: source{v.api, of, only, s.end}.listWatch(), ObjectType: example, Transform: trim,
			Indexers: cache.Indexers{byAgent: func(o any) ([]string, error) { return []string{concerned(o)}, nil }},
			Handler: cache.ResourceEventHandlerFuncs{
				AddFunc: v.announce, DeleteFunc: v.announce, UpdateFunc: func(_, o any) { v.announce(o) },
			},
		})
		synced = append(synced, informer.HasSynced)
		running.Go(func() { informer.RunWithContext(s.lost) })
		return store.(cache.Indexer)
	}
	berths := metav1.ListOptions{LabelSelector: ownObjects}
	s.sets = inform(statefulSets, new(appsv1.StatefulSet), berths)
	s.pods = inform(pods, new(corev1.Pod), berths)
	s.complaints = inform(events, new(corev1.Event), metav1.ListOptions{FieldSelector: "type=" + corev1.EventTypeWarning})
	if cache.WaitForCacheSync(s.lost.Done(), synced...) {
		v.show(s)
		<-s.lost.Done()
	}
	v.show(&sight{blind: blindness(context.Cause(s.lost))})
}

// blindness takes a ready server's denial for its verdict, and all else for an outage.
func blindness(cause error) error {
	if !apierrors.IsForbidden(cause) {
		return errOutage(cause)
	}
	return explain(cause)
}

// lose ends a sight because a request of the driver's met an outage.
func (v *view) lose(s *sight, cause error) {
	if v.current.CompareAndSwap(s, &sight{blind: errOutage(cause)}) {
		s.end(cause)
		v.announceAll(s)
		v.log.Warn("the cluster is out of view", "error", cause)
	}
}

func (v *view) show(next *sight) {
	last := v.current.Swap(next)
	v.once.Do(func() { close(v.looked) })
	v.announceAll(last)
	v.announceAll(next)
	switch isFirst := errors.Is(last.blind, errFirstLook); {
	case next.blind == nil && !isFirst:
		v.log.Info("the cluster is in view again")
	case next.blind != nil && (last.blind == nil || isFirst) && !errors.Is(next.blind, context.Canceled):
		v.log.Warn("the cluster is out of view", "error", next.blind)
	}
}

func (v *view) announceAll(s *sight) {
	if s.blind == nil {
		for _, agentID := range s.sets.ListIndexFuncValues(byAgent) {
			v.notify(agentID)
		}
	}
}

func (v *view) announce(changed any) {
	if agentID := concerned(changed); agentID != "" {
		v.notify(agentID)
	}
}

func (v *view) notify(agentID string) {
	v.changes.Notify(agentID)
	v.onChange(agentID)
}

// concerned returns the Agent that a watched object is about, if any.
func concerned(watched any) string {
	switch o := watched.(type) {
	case cache.DeletedFinalStateUnknown:
		return concerned(o.Obj)
	case *corev1.Event:
		return agentNamedBy(o.InvolvedObject.Name)
	case object:
		if agentID := ownerOf(o); agentID == agentNamedBy(o.GetName()) {
			return agentID
		}
	}
	return ""
}

// trim drops the bulk of each object, which the driver never reads back.
func trim(watched any) (any, error) {
	if o, ok := watched.(object); ok {
		o.SetManagedFields(nil)
	}
	switch o := watched.(type) {
	case *appsv1.StatefulSet:
		o.Spec.Template.Spec = corev1.PodSpec{}
	case *corev1.Pod:
		o.Spec = corev1.PodSpec{NodeName: o.Spec.NodeName}
	}
	return watched, nil
}
