package kubernetes_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/compute/kubernetes"
	"berth/internal/fault"
)

func TestAnAgentIsOneRestrictedPodWhoseKeyIsOnlyInItsSecret(t *testing.T) {
	t.Parallel()
	s := newSimulatedTenant(t).serve(kubernetes.Options{MemoryLimit: 2 << 30, VolumeSize: 3 << 30})
	id := s.RunningAgent("Triage").ID
	name := nameOf(id)

	s.assertRunsOnce(id)
	assert.Equal(t, "restricted", s.get("namespace/"+s.Tenant.Namespace, `.metadata.labels.pod-security\.kubernetes\.io/enforce`))
	assert.Len(t, strings.Fields(s.kubectl("get", everything, "--output=name", "--selector=berth/agent="+id)), len(s.objects()))
	for _, kind := range []string{"statefulset", "persistentvolumeclaim", "secret", "networkpolicy"} {
		assert.Equal(t, "Apply", s.get(kind+"/"+name, `.metadata.managedFields[?(@.manager=="berth")].operation`), kind)
	}
	var pod corev1.Pod
	require.NoError(t, json.Unmarshal([]byte(s.kubectl("get", podOf(id), "--output=json")), &pod))
	assert.False(t, *pod.Spec.AutomountServiceAccountToken)
	for _, container := range pod.Spec.Containers {
		assert.Equal(t, "2Gi", container.Resources.Limits.Memory().String())
		assert.Equal(t, "2", container.Resources.Limits.Cpu().String())
		assert.Len(t, container.Resources.Requests, 2)
	}
	assert.Equal(t, "3Gi", s.get("persistentvolumeclaim/"+name, ".spec.resources.requests.storage"))
	assert.JSONEq(t, `[{"from": [{
		"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "`+s.BerthNamespace+`"}},
		"podSelector": {"matchLabels": {"app.kubernetes.io/name": "berth"}}}]}]`, s.get("networkpolicy/"+name, ".spec.ingress"))
	assert.NotContains(t, s.kubectl("get", "statefulsets,pods,events", "--output=json"), apptest.Key)
	assert.Contains(t, s.secretData(name), apptest.Key)

	s.StopAgent(id)
	assert.NotContains(t, s.objects(), podOf(id))
	eventually(t, func(t *assert.CollectT) { assert.NotContains(t, s.secretData(name), apptest.Key) })
}

func (in tenant) secretData(name string) (all string) {
	for encoded := range strings.FieldsSeq(in.get("secret/"+name, ".data.*")) {
		value, err := base64.StdEncoding.DecodeString(encoded)
		require.NoError(in.t, err)
		all += string(value)
	}
	return all
}

func TestTheShippedManifestsApplyAndGrantNothingElsewhere(t *testing.T) {
	t.Parallel()
	in := newTenant(t)
	_, err := in.cluster.Kubectl(t.Context(), "", "apply", "--warnings-as-errors", "--kustomize", "../../../packaging/kubernetes")
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) {
		_, err := in.cluster.Kubectl(t.Context(), "", "get", "--namespace=berth", "pod/berth-0")
		assert.NoError(c, err, "Berth's own Pod is admitted")
	})

	for question, allowed := range map[string]bool{
		"patch statefulsets -n berth-agents": true, "list secrets -n berth-agents": false, "create pods -n berth-agents": false,
		"get secrets -n berth": false, "patch statefulsets -n berth": false, "list nodes": false,
	} {
		_, err := in.cluster.Kubectl(t.Context(), "", strings.Fields("auth can-i --as=system:serviceaccount:berth:berth "+question)...)
		assert.Equal(t, allowed, err == nil, question)
	}
}

func TestADeployWithoutTheRoleSaysSo(t *testing.T) {
	t.Parallel()
	s := newTenant(t).serve(kubernetes.Options{Namespace: "default"})

	failure := s.Deploy(s.Agent("Triage").ID).Error

	require.NotNil(t, failure)
	assert.Equal(t, fault.DependencyUnavailable, failure.Code)
	assert.Contains(t, failure.Message, `in the namespace "default". Give Berth the Role in its manifests`)
}

func TestAnAgentWhoseStatefulSetWasDeletedComesBack(t *testing.T) {
	t.Parallel()
	s := newSimulatedTenant(t).serve(kubernetes.Options{})
	id := s.RunningAgent("Triage").ID
	claim := s.get("persistentvolumeclaim/"+nameOf(id), ".metadata.uid")

	s.kubectl("delete", "statefulset/"+nameOf(id), "--cascade=foreground")
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, s.Deployments.Revive(t.Context()))
		assert.Equal(c, "1", s.get("statefulset/"+nameOf(id), ".status.readyReplicas"))
	})

	s.AwaitStatus(id, agent.Running)
	s.assertRunsOnce(id)
	assert.Equal(t, claim, s.get("persistentvolumeclaim/"+nameOf(id), ".metadata.uid"))
}
