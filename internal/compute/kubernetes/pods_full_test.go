//go:build full

package kubernetes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/compute/computetest"
	"berth/internal/compute/kubernetes"
	"berth/internal/deployment"
	"berth/internal/harness/harnesstest"
	"berth/internal/naming"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	in := newTenant(t)
	computetest.Run(t, computetest.Subject{Driver: in.driver(kubernetes.Options{}), Occupy: func(t *testing.T, agentID string) func() {
		_, err := in.Kubectl(t.Context(), `{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "`+nameOf(agentID)+`"},
			"spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "theirs", "resources": {"requests": {"storage": "1Gi"}}}}`, "create", "--filename=-")
		require.NoError(t, err)
		look := func() string { return in.get("persistentvolumeclaim/"+nameOf(agentID), ".metadata.resourceVersion") }
		before := look()
		return func() { assert.Equal(t, before, look()) }
	}})
}

func TestAProvisioningThatFailsInAPodSaysWhyAndLeavesNoObject(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		image, says, logs string
	}{
		"a missing image":         {image: "localhost/missing:1", says: "The cluster cannot pull the image localhost/missing:1. Check --kubernetes-image"},
		"a runtime that gives up": {says: "The runtime exited with status 78 before it was ready", logs: "no such setting"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTenant(t).serve(kubernetes.Options{Image: c.image})
			s.Runtime.Behave(harnesstest.Behavior{ExitAtStart: "no such setting"})

			job := s.Provision(apptest.Request("Triage", apptest.Values(), apptest.KeyFrom(s.Site.Namespace, s.Secret("Key", apptest.Key).ID)))

			require.Equal(t, deployment.Failed, job.Status)
			assert.Contains(t, job.Error.Message, c.says)
			assert.Contains(t, strings.Join(job.LogTail, "\n"), c.logs)
			assert.Empty(t, s.objects())
		})
	}
}

func TestACrashLoopBecomesFailedWithItsLog(t *testing.T) {
	t.Parallel()
	s := newTenant(t).serve(kubernetes.Options{})
	id := s.RunningAgent("Triage").ID
	defer s.StopAgent(id)

	// The stand-in cannot begin in a workspace that it may not enter.
	s.Shell(id, `chmod 0 .`)
	s.Say(id, harnesstest.Crash)

	s.awaitReason(id, agent.Failed, "The runtime keeps crashing. It last exited with status 1")
	assert.Contains(t, s.Browser(s.Admin).Open("/agents/"+id+"/logs").Text("main"), "permission denied")
}

func TestThePodOfAStoppedAgentGoesOnceItsFilesAreLeftAlone(t *testing.T) {
	t.Parallel()
	in, id := newTenant(t), naming.NewID("agt")
	driver := in.driver(kubernetes.Options{IdleAfter: 200 * time.Millisecond})
	_, err := driver.Place(t.Context(), id)
	require.NoError(t, err)
	require.NoError(t, driver.SeedWorkspace(t.Context(), id, nil))

	status, err := driver.Exec(t.Context(), id, compute.Command{Args: []string{"sleep", "2"}})

	require.NoError(t, err)
	assert.Zero(t, status, "a command outlasts any number of sweeps")
	eventually(t, func(c *assert.CollectT) { assert.NotContains(c, in.objects(), podOf(id)) })
}

func TestAnImageOfAnotherVersionIsNamedInTheLog(t *testing.T) {
	t.Parallel()
	driver, id := newTenant(t).driver(kubernetes.Options{}), naming.NewID("agt")
	at, err := driver.Place(t.Context(), id)
	require.NoError(t, err)
	missing := at.Runtimes + "/openclaw-1.0.0"

	require.NoError(t, driver.Start(t.Context(), id, compute.Process{Command: []string{missing + "/run"}, Installs: []string{missing}, ReadyPath: "/"}))

	eventually(t, func(c *assert.CollectT) {
		page, err := driver.Logs(t.Context(), id, "")
		require.NoError(c, err)
		assert.Contains(c, page.Lines, "The image has no "+missing+". Build it from the same version of Berth as the server.")
	})
	require.NoError(t, driver.Stop(t.Context(), id))
}
