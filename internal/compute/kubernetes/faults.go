package kubernetes

import (
	"errors"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/naming"
)

// requestError marks the failure of a request to the API server.
type requestError struct{ error }

func (e requestError) Unwrap() error { return e.error }

func fromServer(err error) error {
	if err == nil {
		return nil
	}
	return requestError{err}
}

func isFromServer(err error) bool {
	_, is := errors.AsType[requestError](err)
	return is
}

// isOutage tells a request that got no verdict from one that was refused.
func isOutage(err error) bool {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return true
	}
	switch refusal.Status().Code {
	case http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	// Trouble with its store is a 500, as is the verdict of a broken admission webhook.
	return apierrors.IsServerTimeout(err) || strings.Contains(refusal.Error(), "etcdserver: ")
}

func errOutage(cause error) error {
	message := "Berth cannot reach the Kubernetes API server, and keeps trying"
	if apierrors.IsUnauthorized(cause) {
		message = "The Kubernetes API server does not accept Berth's credentials. If that lasts, renew them in its kubeconfig"
	}
	return fault.New(fault.DependencyUnavailable, "%s", message).Because(errors.Join(compute.ErrUnreachable, cause))
}

// explain words a refusal by the API server. Any other error passes unchanged.
func explain(err error) error {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if _, explained := errors.AsType[*fault.Error](err); explained || !answered {
		return err
	}
	advice := ""
	if apierrors.IsForbidden(err) && strings.Contains(refusal.Error(), " cannot ") {
		advice = ". Give Berth the Role in its manifests"
	}
	return fault.New(fault.DependencyUnavailable, "Kubernetes refused: %s%s", sentence(refusal.Error()), advice).Because(err)
}

// heldUp says why an object that is being deleted is still there.
func (a *api) heldUp(r ref, found object) error {
	look := "kubectl describe " + strings.ToLower(r.name) + " -n " + a.namespace + " " + r.objectName
	if finalizers := found.GetFinalizers(); len(finalizers) > 0 {
		return fault.New(fault.ResourceConflict, "The %s is held by the finalizer %s. Let its controller finish or remove it (see “%s”), then try again",
			a.describe(r), strings.Join(finalizers, " and "), look)
	}
	if pod, isPod := found.(*corev1.Pod); isPod && isGoing(pod) {
		return fault.New(fault.ResourceConflict, "The node %s has not confirmed the end of the %s. Bring that node back or delete it, then try again",
			pod.Spec.NodeName, a.describe(r))
	}
	return fault.New(fault.ResourceConflict, "Kubernetes has not removed the %s. See “%s”, then try again", a.describe(r), look)
}

// sentence makes Kubernetes' own words fit for the middle of a message.
func sentence(message string) string {
	return strings.TrimRight(naming.Shorten(strings.Join(strings.Fields(message), " "), 400), ". ")
}

// explainOnce words the failure of a request that nothing will try again.
func explainOnce(err error) error {
	if !isOutage(err) {
		return explain(err)
	}
	if apierrors.IsUnauthorized(err) {
		return errOutage(err)
	}
	return fault.New(fault.DependencyUnavailable, "Berth cannot reach the Kubernetes API server: %s", sentence(err.Error())).
		Because(errors.Join(compute.ErrUnreachable, err))
}
