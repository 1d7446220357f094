package kubernetes_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"berth/internal/compute"
	"berth/internal/compute/kubernetes"
	"berth/internal/naming"
)

// refusingOnce puts a proxy in front of the API server, which answers the first
// write of a claim with refusal.
func (in tenant) refusingOnce(refusal metav1.Status) (_ tenant, hasRefused *atomic.Bool) {
	in.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", in.Kubeconfig)
	require.NoError(in.t, err)
	server, err := url.Parse(config.Host)
	require.NoError(in.t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(in.t, err)

	hasRefused = new(atomic.Bool)
	refusal.APIVersion, refusal.Kind, refusal.Status = "v1", "Status", metav1.StatusFailure
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPatch || !strings.Contains(r.URL.Path, "/persistentvolumeclaims/") || hasRefused.Swap(true) {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if refusal.Code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(int(refusal.Code))
		assert.NoError(in.t, json.NewEncoder(w).Encode(refusal))
	}))
	in.t.Cleanup(front.Close)
	return in.withKubeconfig(func(cluster *api.Cluster, _ *api.AuthInfo) { *cluster = api.Cluster{Server: front.URL} }), hasRefused
}

func (in tenant) withKubeconfig(edit func(*api.Cluster, *api.AuthInfo)) tenant {
	in.t.Helper()
	config, err := clientcmd.LoadFromFile(in.Kubeconfig)
	require.NoError(in.t, err)
	current := config.Contexts[config.CurrentContext]
	edit(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	in.Kubeconfig = filepath.Join(in.t.TempDir(), "kubeconfig")
	require.NoError(in.t, clientcmd.WriteToFile(*config, in.Kubeconfig))
	return in
}

func TestADeployOutlastsOnlyARefusalThatPasses(t *testing.T) {
	t.Parallel()
	in := newSimulatedTenant(t)
	for name, c := range map[string]struct {
		code      int32
		reason    metav1.StatusReason
		message   string
		isVerdict bool
	}{
		"throttled":      {429, metav1.StatusReasonTooManyRequests, "Too many requests", false},
		"race for quota": {409, metav1.StatusReasonConflict, `Operation cannot be fulfilled on resourcequotas "storage"`, false},
		"election":       {500, metav1.StatusReasonUnknown, "etcdserver: leader changed", false},
		"broken webhook": {500, metav1.StatusReasonInternalError, "Internal error occurred: failed calling webhook", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxied, hasRefused := tenant{in.Tenant, in.cluster, t}.refusingOnce(metav1.Status{Code: c.code, Reason: c.reason, Message: c.message})
			s := proxied.serve(kubernetes.Options{})

			failure := s.Deploy(s.Agent("Triage").ID).Error

			assert.True(t, hasRefused.Load())
			if c.isVerdict {
				require.NotNil(t, failure)
				assert.Contains(t, failure.Message, c.message)
			} else {
				assert.Nil(t, failure)
			}
		})
	}
}

func TestCredentialsThatTheClusterRejectsAreNamed(t *testing.T) {
	t.Parallel()
	const advice = "does not accept Berth's credentials"
	driver := newTenant(t).withKubeconfig(func(_ *api.Cluster, user *api.AuthInfo) { user.Token = "lapsed" }).driver(kubernetes.Options{})

	require.ErrorIs(t, driver.Prepare(t.Context(), nil), compute.ErrUnreachable, "jobs wait for new ones")
	assert.Contains(t, driver.Observe(naming.NewID("agt")).Obstacle, advice)
	_, err := driver.Survey(t.Context())
	assert.ErrorContains(t, err, advice)
}
