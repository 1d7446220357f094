package kubernetes_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/compute/kubernetes"
	"berth/internal/deployment"
)

func TestADeployShowsWhatHoldsItsPodUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options kubernetes.Options
		prepare func(tenant)
		says    string
	}{
		"no node":   {prepare: func(tenant) {}, says: "No node of the cluster can take the Agent's Pod: "},
		"no volume": {options: kubernetes.Options{StorageClass: "missing"}, prepare: tenant.addNode, says: "waiting for its volume"},
		"no quota": {
			prepare: func(in tenant) {
				in.kubectl("create", "quota", "none", "--hard=pods=0")
				in.kubectl("wait", "quota/none", "--for=jsonpath={.status.hard.pods}=0", "--timeout="+patience.String())
			},
			says: "exceeded quota: none",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTenantWithoutNode(t).serve(c.options)
			c.prepare(s.tenant)
			id := s.Agent("Triage").ID

			s.awaitActivity(id, s.beginDeploy(id), c.says)

			assert.Contains(t, s.Browser(s.Admin).Open("/agents/"+id).Text("main"), c.says)
		})
	}
}

// lateStart gives a cluster the time to refuse a Pod, however busy the machine.
type lateStart struct{ compute.Driver }

func (l lateStart) Start(ctx context.Context, agentID string, process compute.Process) error {
	err := l.Driver.Start(ctx, agentID, process)
	for err == nil && !strings.HasPrefix(l.Observe(agentID).Obstacle, "No node") {
		time.Sleep(tick)
		err = ctx.Err()
	}
	return err
}

func TestAProvisioningThatFindsNoNodeSaysSoAndLeavesNoObject(t *testing.T) {
	t.Parallel()
	s := newTenantWithoutNode(t).serve(kubernetes.Options{}, func(parts *app.Parts) {
		parts.Driver, parts.ReadyTimeout = lateStart{parts.Driver}, time.Millisecond
	})

	job := s.Provision(apptest.Request("Triage", apptest.Values(), apptest.KeyFrom(s.Site.Namespace, s.Secret("Key", apptest.Key).ID)))

	require.Equal(t, deployment.Failed, job.Status)
	assert.Contains(t, job.Error.Message, "No node of the cluster can take the Agent's Pod")
	assert.Empty(t, s.objects())
	s.AssertNoAgent()
}

// The states are those that a kubelet writes. The full tests provoke all but the
// first from a real one, whose node sets no limit on memory.
func TestTheStateOfAContainerBecomesAPlainReason(t *testing.T) {
	t.Parallel()
	s := newSimulatedTenant(t).serve(kubernetes.Options{MemoryLimit: 512 << 20})
	id := s.RunningAgent("Triage").ID
	ended := func(reason, status, after string) string {
		return `"lastState": {"terminated": {"reason": "` + reason + `", "exitCode": ` + status +
			`, "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:` + after + `Z"}}`
	}
	const backingOff = `"state": {"waiting": {"reason": "CrashLoopBackOff"}}, `

	for _, c := range []struct {
		container string
		status    agent.Status
		says      string
	}{
		{backingOff + `"restartCount": 1, ` + ended("OOMKilled", "137", "00:09"), agent.Degraded, "was ended for running out of memory (its limit is 512 MiB)"},
		{backingOff + `"restartCount": 3, ` + ended("Error", "78", "00:09"), agent.Failed, "The runtime keeps crashing. It last exited with status 78"},
		{backingOff + `"restartCount": 9, ` + ended("Error", "1", "59:00"), agent.Degraded, "not answering"},
		{`"state": {"waiting": {"reason": "ImagePullBackOff"}}, "restartCount": 9`, agent.Failed, "The cluster cannot pull the image " + image},
	} {
		s.kubectl("patch", podOf(id), "--subresource=status", "--type=merge", "--patch", `{"status": {
			"conditions": [{"type": "Ready", "status": "False"}],
			"containerStatuses": [{"name": "runtime-0", "image": "`+image+`", "imageID": "", "ready": false, `+c.container+`}]}}`)
		s.awaitReason(id, c.status, c.says)
	}
}
