package kubernetes_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute/kubernetes"
	"berth/internal/compute/kubernetes/clustertest"
	"berth/web/webtest"
)

const (
	// patience only bounds a test that has already failed.
	patience = 4 * time.Minute
	tick     = 100 * time.Millisecond

	image = "localhost/berth-runtime:test"
	// everything is each kind of object that an Agent could leave.
	everything = "statefulsets,controllerrevisions,pods,persistentvolumeclaims,secrets,networkpolicies,configmaps,services"
)

// tenant is a namespace with the shipped RBAC, and an administrator's look at it.
type tenant struct {
	clustertest.Tenant
	cluster *clustertest.Cluster
	t       *testing.T
}

func newTenant(t *testing.T) tenant {
	t.Helper()
	cluster, err := sharedCluster()
	require.NoError(t, err)
	installed, err := cluster.Install(t.Context(), "berth")
	require.NoError(t, err)
	return tenant{installed, cluster, t}
}

// newTenantWithoutNode can schedule no Pod until [tenant.addNode].
func newTenantWithoutNode(t *testing.T) tenant {
	t.Helper()
	in := newTenant(t)
	require.NoError(t, in.WithholdNode(t.Context()))
	return in
}

func newSimulatedTenant(t *testing.T) tenant {
	t.Helper()
	in := newTenant(t)
	in.addNode()
	return in
}

// addNode adds one that reports each Pod as ready, and runs nothing.
func (in tenant) addNode() {
	in.t.Helper()
	require.NoError(in.t, in.SimulateNode(in.t.Context()))
}

func (in tenant) kubectl(args ...string) string {
	in.t.Helper()
	output, err := in.Kubectl(in.t.Context(), "", args...)
	require.NoError(in.t, err)
	return strings.TrimSpace(output)
}

func (in tenant) get(object, path string) string {
	in.t.Helper()
	return in.kubectl("get", object, "--ignore-not-found", "--output=jsonpath={"+path+"}")
}

// objects lists what the namespace has besides what every namespace does, as "pod/NAME".
func (in tenant) objects() []string {
	in.t.Helper()
	return strings.Fields(in.kubectl("get", everything, "--output=name", "--field-selector=metadata.name!=kube-root-ca.crt"))
}

func (in tenant) setFinalizers(object string, finalizers string) {
	in.t.Helper()
	in.kubectl("patch", object, "--type=merge", "--patch", `{"metadata":{"finalizers":[`+finalizers+`]}}`)
}

// assertRunsOnce checks that the namespace has one whole Agent, and nothing else.
func (in tenant) assertRunsOnce(agentID string) {
	in.t.Helper()
	name := nameOf(agentID)
	objects := slices.DeleteFunc(in.objects(), func(object string) bool { return strings.HasPrefix(object, "controllerrevision.apps/"+name) })
	assert.ElementsMatch(in.t, []string{
		"statefulset.apps/" + name, "pod/" + name + "-0", "persistentvolumeclaim/" + name,
		"secret/" + name, "secret/" + name + "-seed", "networkpolicy.networking.k8s.io/" + name,
	}, objects)
}

func nameOf(agentID string) string { return strings.Replace(agentID, "_", "-", 1) }
func podOf(agentID string) string  { return "pod/" + nameOf(agentID) + "-0" }

func (in tenant) driver(options kubernetes.Options) *kubernetes.Driver {
	in.t.Helper()
	options.Kubeconfig, options.Namespace = in.Kubeconfig, cmp.Or(options.Namespace, in.Namespace)
	options.Image, options.BerthURL = cmp.Or(options.Image, image), "http://berth.invalid"
	driver, err := kubernetes.New(options)
	require.NoError(in.t, err)
	in.t.Cleanup(func() { assert.NoError(in.t, driver.Close(context.WithoutCancel(in.t.Context()))) })
	return driver
}

// site is a Berth in this process, whose Agents go to a tenant.
type site struct {
	*webtest.Site
	tenant
}

func (in tenant) serve(options kubernetes.Options, adjust ...func(*app.Parts)) site {
	in.t.Helper()
	return site{webtest.New(in.t, webtest.Options{Options: apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) {
		require.NoError(in.t, parts.Driver.Close(in.t.Context()))
		options.OnChange, options.Logger = parts.Changes.Notify, parts.Log
		parts.Driver = in.driver(options)
		for _, each := range adjust {
			each(parts)
		}
	}}}), in}
}

// beginDeploy returns the ID of the version.
func (s site) beginDeploy(agentID string) string {
	s.t.Helper()
	version, err := s.Deployments.Deploy(s.t.Context(), s.Admin, s.Site.Namespace, agentID)
	require.NoError(s.t, err)
	return version.ID
}

// awaitActivity waits until a deploy says that it is held up in a certain way.
func (s site) awaitActivity(agentID, versionID, part string) {
	s.t.Helper()
	s.Await(agentID, fmt.Sprintf("the deploy to say %q", part), func() bool {
		version, err := s.Deployments.Find(s.t.Context(), agentID, versionID)
		require.NoError(s.t, err)
		require.Nil(s.t, version.Error)
		return strings.Contains(version.Activity, part)
	})
}

// awaitReason waits for a status, with a reason that says something.
func (s site) awaitReason(agentID string, status agent.Status, part string) {
	s.t.Helper()
	s.Await(agentID, fmt.Sprintf("the status %s with %q", status, part), func() bool {
		a, err := s.Agents.Load(s.t.Context(), agentID)
		require.NoError(s.t, err)
		return a.Runtime.Status == status && strings.Contains(a.Runtime.Reason, part)
	})
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, tick)
}
