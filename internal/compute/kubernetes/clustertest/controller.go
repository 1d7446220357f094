package clustertest

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const controllerWorkers = 4

// control calls reconcile for each object of a core resource whenever it
// changes or goes, and again until that succeeds, for as long as the cluster
// runs. reconcile must not change the object.
func control[T runtime.Object](c *Cluster, namespace, resource string, reconcile func(ctx context.Context, object T, gone bool) error) {
	type change struct {
		key  string
		gone *T // The last that was seen of a deleted object.
	}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[change](pollInterval, 20*pollInterval))
	changed := func(object any) {
		if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
			queue.Add(change{key: key})
		}
	}
	var kind T
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.core, resource, namespace, fields.Everything()),
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    changed,
			UpdateFunc: func(_, object any) { changed(object) },
			DeleteFunc: func(object any) {
				if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
					object = missed.Obj
				}
				queue.Add(change{gone: new(object.(T))})
			},
		},
	})

	// An outage of the API server is a test's own doing, and no news.
	ctx := logr.NewContext(c.lifetime, logr.Discard())
	handle := func(next change) error {
		if next.gone != nil {
			return reconcile(ctx, *next.gone, true)
		}
		object, exists, err := store.GetByKey(next.key)
		if !exists {
			return err
		}
		return reconcile(ctx, object.(T), false)
	}
	c.controllers.Go(func() {
		informer.RunWithContext(ctx)
		queue.ShutDown()
	})
	for range controllerWorkers {
		c.controllers.Go(func() { work(queue, handle) })
	}
}

func work[T comparable](queue workqueue.TypedRateLimitingInterface[T], handle func(T) error) {
	for {
		next, closed := queue.Get()
		if closed {
			return
		}
		if handle(next) == nil {
			queue.Forget(next)
		} else {
			queue.AddRateLimited(next)
		}
		queue.Done(next)
	}
}
