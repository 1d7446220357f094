package kubernetes_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/compute/kubernetes"
	"berth/internal/db"
	"berth/internal/deletion"
)

// This test stops the API server, so it runs before the parallel ones.
func TestAnOutageShowsAsUnknownAndWorkGoesOnAfterIt(t *testing.T) {
	var driver apptest.Interceptor
	s := newSimulatedTenant(t).serve(kubernetes.Options{}, driver.Install)
	running, stopped, doomed := s.RunningAgent("Running").ID, s.RunningAgent("Stopped").ID, s.RunningAgent("Doomed").ID
	s.StopAgent(stopped)
	untouched := s.get(podOf(running), ".metadata.uid")

	// One deploy meets the outage as it starts its Pod, and another as it waits for one.
	waiting := newTenantWithoutNode(t).serve(kubernetes.Options{})
	pending := waiting.Agent("Pending").ID
	pendingVersion := waiting.beginDeploy(pending)
	waiting.awaitActivity(pending, pendingVersion, "No node")
	arrived, release := driver.Hold(apptest.BeforeStart)
	starting := s.Agent("Starting").ID
	startingVersion := s.beginDeploy(starting)
	<-arrived

	s.cluster.StopAPIServer()
	restart := sync.OnceFunc(func() { require.NoError(t, s.cluster.StartAPIServer(context.WithoutCancel(t.Context()))) })
	t.Cleanup(restart)
	release()
	for _, id := range []string{running, stopped} {
		s.awaitReason(id, agent.Unknown, "Berth cannot reach the Kubernetes API server")
	}
	s.awaitActivity(starting, startingVersion, "Berth cannot reach the Kubernetes API server")
	waiting.awaitActivity(pending, pendingVersion, "Berth cannot reach the Kubernetes API server")
	assert.Contains(t, s.Browser(s.Admin).Open("/agents/"+running).Text("main"), "Status unknown")
	assert.Contains(t, s.Browser(s.Admin).Open("/agents/"+running+"/chat").Text("main"), "This Agent is out of reach")
	unknown, err := s.Agents.List(t.Context(), s.Admin, s.Site.Namespace, agent.Filter{Status: agent.Unknown}, db.Range{})
	require.NoError(t, err)
	assert.Len(t, unknown.Items, 3)
	_, err = s.Deletions.Confirm(t.Context(), s.Admin, s.Site.Namespace, doomed, deletion.Consent{Force: true})
	require.NoError(t, err)
	s.AwaitLog(`waits for an outage to end" subject=` + doomed)
	s.AwaitStatus(doomed, agent.Deleting)

	restart()
	assert.Nil(t, s.AwaitVersion(starting, startingVersion).Error)
	assert.Equal(t, deletion.Deleted, s.AwaitDeletion(doomed).State)
	s.AwaitStatus(running, agent.Running)
	s.AwaitStatus(stopped, agent.Stopped)
	assert.Equal(t, untouched, s.get(podOf(running), ".metadata.uid"))
	assert.ElementsMatch(t, []string{podOf(running), podOf(starting)}, strings.Fields(s.kubectl("get", "pods", "--output=name")))

	waiting.addNode()
	assert.Nil(t, waiting.AwaitVersion(pending, pendingVersion).Error)
	waiting.assertRunsOnce(pending)
}

func TestABerthThatIsKilledDuringADeployFinishesItOnce(t *testing.T) {
	t.Parallel()
	b := newTenantWithoutNode(t).install()
	b.serve()
	b.run("agent", "create", "Triage", "--no-deploy")
	id := b.agent("Triage").ID

	// The first kill comes wherever the deploy has got to, and the second once it has a Pod.
	b.run("agent", "deploy", "Triage", "--no-wait")
	b.kill()
	b.serve()
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, b.objects(), podOf(id)) })
	b.kill()
	b.addNode()
	b.serve()

	b.awaitStatus("Triage", agent.Running)
	b.assertRunsOnce(id)
	assert.Len(t, strings.Split(b.run("agent", "versions", "Triage"), "\n"), 2, "a heading and one version")

	pod := b.get(podOf(id), ".metadata.uid")
	b.kill()
	before, err := b.Requests()
	require.NoError(t, err)
	b.serve()
	b.awaitStatus("Triage", agent.Running)
	after, err := b.Requests()
	require.NoError(t, err)
	assert.Equal(t, pod, b.get(podOf(id), ".metadata.uid"), "a running Agent outlives its Berth")
	for request := range after.Since(before) {
		assert.Regexp(t, `^(list|watch) |readyz`, request, "and is found with no request of its own")
	}
}
