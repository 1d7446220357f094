package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"

	"berth/internal/compute"
	"berth/internal/version"
)

// requestTimeout bounds each request that is not a watch or a stream.
const requestTimeout = 30 * time.Second

// object is any of the API's.
type object interface {
	metav1.Object
	runtime.Object
}

// kind is a type of object that the driver uses.
type kind struct {
	group          schema.GroupVersion
	name, resource string
}

var (
	statefulSets = kind{appsv1.SchemeGroupVersion, "StatefulSet", "statefulsets"}
	policies     = kind{networkingv1.SchemeGroupVersion, "NetworkPolicy", "networkpolicies"}
	claims       = kind{corev1.SchemeGroupVersion, "PersistentVolumeClaim", "persistentvolumeclaims"}
	secrets      = kind{corev1.SchemeGroupVersion, "Secret", "secrets"}
	pods         = kind{corev1.SchemeGroupVersion, "Pod", "pods"}
	events       = kind{corev1.SchemeGroupVersion, "Event", "events"}
)

// ref names one of an Agent's objects, whatever is there now.
type ref struct {
	kind
	agentID, objectName string
}

// api makes the requests, all in one namespace. It knows three API groups, where
// client-go's whole clientset would double the size of Berth.
type api struct {
	config     *rest.Config
	namespace  string
	scheme     *runtime.Scheme
	parameters runtime.ParameterCodec
	clients    map[schema.GroupVersion]*rest.RESTClient
}

func newAPI(config *rest.Config, namespace string) (*api, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), networkingv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.UserAgent = "berth/" + version.String()
	config.QPS = -1 // The job queue bounds the requests, and the server's own fairness their rate.
	config.WarningHandler = rest.NoWarnings{}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	connections, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	a := &api{config, namespace, scheme, runtime.NewParameterCodec(scheme), map[schema.GroupVersion]*rest.RESTClient{}}
	for group, path := range map[schema.GroupVersion]string{pods.group: "/api", statefulSets.group: "/apis", policies.group: "/apis"} {
		ofGroup := *config
		ofGroup.GroupVersion, ofGroup.APIPath = &group, path
		if a.clients[group], err = rest.RESTClientForConfigAndClient(&ofGroup, connections); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *api) collection(verb string, of kind) *rest.Request {
	return a.clients[of.group].Verb(verb).Namespace(a.namespace).Resource(of.resource)
}

func (a *api) request(verb string, r ref) *rest.Request {
	return a.collection(verb, r.kind).Name(r.objectName)
}

// describe names an object for people, as kubectl would be asked for it.
func (a *api) describe(r ref) string { return r.name + " " + a.namespace + "/" + r.objectName }

func do(ctx context.Context, request *rest.Request) (runtime.Object, error) {
	result, err := request.Timeout(requestTimeout).Do(ctx).Get()
	return result, fromServer(err)
}

// find returns nil if nothing has that name. An object that is not the Agent's is
// a [*compute.ForeignError].
func (a *api) find(ctx context.Context, r ref) (object, error) {
	found, err := do(ctx, a.request("GET", r))
	if apierrors.IsNotFound(err) {
		return nil, nil //nolint:nilnil // Absence is an answer.
	} else if err != nil {
		return nil, err
	}
	if own := found.(object); ownerOf(own) == r.agentID {
		return own, nil
	}
	return nil, &compute.ForeignError{What: a.describe(r)}
}

// each visits the objects that a label selector picks, a page at a time.
func (a *api) each(ctx context.Context, of kind, selector string, visit func(object)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return do(ctx, a.collection("GET", of).VersionedParams(&options, a.parameters))
	})
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		visit(item.(object))
		return nil
	})
}

// findAs is [api.find] for a caller that reads more than metadata.
func findAs[T object](ctx context.Context, a *api, r ref) (T, error) {
	found, err := a.find(ctx, r)
	typed, _ := found.(T)
	return typed, err
}

// apply writes want by server-side apply, unless a foreign object has its name.
// Even a forced write can lose a race, such as for the namespace's quota.
func (a *api) apply(ctx context.Context, r ref, want object) (written object, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		written, err = a.applyOnce(ctx, r, want)
		return err
	})
	return written, err
}

func (a *api) applyOnce(ctx context.Context, r ref, want object) (object, error) {
	want.SetUID("")
	existing, err := a.find(ctx, r)
	if err != nil {
		return nil, err
	}
	if existing != nil {
		if isGoing(existing) {
			return nil, a.heldUp(r, existing)
		}
		want.SetUID(existing.GetUID())
	}
	return a.write(ctx, r, "berth", want)
}

// write applies whichever fields manager owns. A UID in want is a precondition.
func (a *api) write(ctx context.Context, r ref, manager string, want object) (object, error) {
	want.GetObjectKind().SetGroupVersionKind(r.group.WithKind(r.name))
	want.SetName(r.objectName)
	body, err := json.Marshal(want)
	if err != nil {
		return nil, err
	}
	written, err := do(ctx, a.request("PATCH", r).SetHeader("Content-Type", string(types.ApplyPatchType)).
		VersionedParams(&metav1.PatchOptions{FieldManager: manager, Force: new(true)}, a.parameters).Body(body))
	if err != nil {
		return nil, err
	}
	return written.(object), nil
}

// remove asks for the removal of exactly the object that was found.
func (a *api) remove(ctx context.Context, r ref, found object) error {
	options := metav1.NewPreconditionDeleteOptions(string(found.GetUID()))
	if r.kind == statefulSets {
		options.PropagationPolicy = new(metav1.DeletePropagationForeground) // Its revisions go first.
	}
	_, err := do(ctx, a.request("DELETE", r).Body(options))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
