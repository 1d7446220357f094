package kubernetes_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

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
	waiting := newTenant(t).withoutNodes().serve(kubernetes.Options{})
	pending := waiting.Agent("Pending").ID
	pendingVersion := waiting.beginDeploy(pending)
	waiting.Await(pending, "a Pod", func() bool { return waiting.Driver.Observe(pending).Obstacle != "" })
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
	waiting.awaitActivity(pending, pendingVersion, "Berth cannot reach the Kubernetes API server")
	assert.Contains(t, s.Browser(s.Admin).Open("/agents/"+running).Text("main"), "Status unknown")
	assert.Contains(t, s.Browser(s.Admin).Open("/agents/"+running+"/chat").Text("main"), "This Agent is out of reach")
	unknown, err := s.Agents.List(t.Context(), s.Admin, s.Site.Namespace, agent.Filter{Status: agent.Unknown}, db.Range{})
	require.NoError(t, err)
	assert.Len(t, unknown.Items, 3)
	_, err = s.Deletions.Confirm(t.Context(), s.Admin, s.Site.Namespace, doomed, deletion.Consent{Force: true})
	require.NoError(t, err)
	s.Poll("the deletion to wait", func() bool { return strings.Contains(s.Logs.String(), "deletion waits") })
	s.AwaitStatus(doomed, agent.Deleting)

	restart()
	assert.Nil(t, s.AwaitVersion(starting, startingVersion).Error)
	assert.Equal(t, deletion.Deleted, s.AwaitDeletion(doomed).State)
	s.AwaitStatus(running, agent.Running)
	s.AwaitStatus(stopped, agent.Stopped)
	assert.Equal(t, untouched, s.get(podOf(running), ".metadata.uid"))
	assert.ElementsMatch(t, []string{podOf(running), podOf(starting)}, strings.Fields(s.kubectl("get", "pods", "--output=name")))

	waiting.giveRoom(pending)
	assert.Nil(t, waiting.AwaitVersion(pending, pendingVersion).Error)
	waiting.assertRunsOnce(pending)
}

// giveRoom undoes withoutNodes, for an Agent that is waiting too.
func (in tenant) giveRoom(agentID string) {
	in.t.Helper()
	require.NoError(in.t, in.SimulateNode(in.t.Context()))
	for giveUp := time.Now().Add(patience); in.get(podOf(agentID), ".spec.nodeSelector.pool") != "" || in.get(podOf(agentID), ".metadata.uid") == ""; time.Sleep(tick) {
		require.True(in.t, time.Now().Before(giveUp))
		// Admission may take a moment to see the namespace's change.
		if in.get(podOf(agentID), ".spec.nodeSelector.pool") != "" {
			in.kubectl("delete", podOf(agentID), "--ignore-not-found", "--wait=false")
		}
	}
}

func TestABerthThatIsKilledDuringADeployFinishesItOnce(t *testing.T) {
	t.Parallel()
	b := newTenant(t).withoutNodes().install()
	b.serve()
	b.run("agent", "create", "Triage", "--no-deploy")
	id := b.agent("Triage").ID

	// The first kill comes wherever the deploy has got to, and the second once it has a Pod.
	b.run("agent", "deploy", "Triage", "--no-wait")
	b.kill()
	b.serve()
	b.kubectl("wait", "--for=create", podOf(id), "--timeout="+patience.String())
	b.kill()
	b.giveRoom(id)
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
