package kubernetes

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// source feeds an informer, and reports each failure instead of leaving it to be retried.
type source struct {
	api  *api
	kind kind
	only metav1.ListOptions
	fail context.CancelCauseFunc
}

// IsWatchListSemanticsUnSupported keeps an informer from trying a streamed list,
// since a server that refuses one would look like an outage.
func (source) IsWatchListSemanticsUnSupported() bool { return true }

func (s source) listWatch() cache.ListerWatcher {
	request := func(options metav1.ListOptions) *rest.Request {
		options.LabelSelector, options.FieldSelector = s.only.LabelSelector, s.only.FieldSelector
		return s.api.collection("GET", s.kind).VersionedParams(&options, s.api.parameters)
	}
	return cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// A list from a server's cache could be older than what the driver has written.
			options.ResourceVersion = ""
			list, err := do(ctx, request(options))
			return list, s.check(err)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			watching, err := request(options).Watch(ctx)
			return watching, s.check(err)
		},
	}, s)
}

func (s source) check(err error) error {
	if err != nil && !apierrors.IsResourceExpired(err) {
		s.fail(err)
	}
	return err
}
