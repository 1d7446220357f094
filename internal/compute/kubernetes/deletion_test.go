package kubernetes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/compute/kubernetes"
	"berth/internal/deletion"
	"berth/internal/fault"
)

const finalizer = "example.com/keep"

// deleteUntil retries, since a driver with little patience is also blocked by a busy machine.
func (s site) deleteUntil(agentID string, reached func(deletion.Deletion) bool) (outcome deletion.Deletion) {
	s.t.Helper()
	s.Poll("the deletion to get there", func() bool {
		outcome = s.DeleteAgent(agentID)
		require.True(s.t, reached(outcome) || outcome.State != deletion.Deleted, "it was called deleted too early")
		return reached(outcome)
	})
	return outcome
}

func (s site) purge(agentID string) deletion.Trashed {
	s.t.Helper()
	_, err := s.Deletions.Purge(s.t.Context(), s.Admin, s.Site.Namespace, agentID)
	require.NoError(s.t, err)
	return s.AwaitPurge(agentID)
}

func TestAFinalizerBlocksADeletionByNameUntilItsObjectHasGone(t *testing.T) {
	t.Parallel()
	s := newSimulatedTenant(t).serve(kubernetes.Options{Patience: time.Second})
	id := s.RunningAgent("Triage").ID
	name := nameOf(id)
	held := []string{"Pod/" + name + "-0", "StatefulSet/" + name, "Secret/" + name, "NetworkPolicy/" + name}
	for _, object := range held {
		s.setFinalizers(object, `"`+finalizer+`"`)
	}

	for _, object := range held {
		named := strings.Replace(object, "/", " "+s.Tenant.Namespace+"/", 1)
		blocked := s.deleteUntil(id, func(d deletion.Deletion) bool {
			return strings.Contains(d.Failure, "The "+named+" is held by the finalizer "+finalizer)
		})
		assert.Contains(t, blocked.Remaining, named)
		s.AwaitStatus(id, agent.DeletionBlocked)
		s.setFinalizers(object, "")
	}
	s.deleteUntil(id, func(d deletion.Deletion) bool { return d.State == deletion.Deleted })
	claim := "persistentvolumeclaim/" + name
	assert.Equal(t, []string{claim}, s.objects(), "only the claim waits in the trash")

	s.setFinalizers(claim, `"`+finalizer+`"`)
	left := s.purge(id)
	assert.Equal(t, deletion.PurgeBlocked, left.State)
	assert.Contains(t, left.Failure, "PersistentVolumeClaim "+s.Tenant.Namespace+"/"+name+" is held by the finalizer "+finalizer)
	s.setFinalizers(claim, "")
	assert.Zero(t, s.purge(id))
	assert.Empty(t, s.objects())
}

func TestARestoredAgentGetsItsClaimBack(t *testing.T) {
	t.Parallel()
	s := newSimulatedTenant(t).serve(kubernetes.Options{})
	id := s.RunningAgent("Triage").ID
	claim := "persistentvolumeclaim/" + nameOf(id)
	before := s.get(claim, ".metadata['uid', 'labels']")

	require.Equal(t, deletion.Deleted, s.DeleteAgent(id).State)
	_, err := s.Deletions.Restore(t.Context(), s.Admin, s.Site.Namespace, id, nil)
	require.NoError(t, err)
	require.Nil(t, s.Deploy(id).Error)

	s.assertRunsOnce(id)
	assert.Equal(t, before, s.get(claim, ".metadata['uid', 'labels']"))
}

func TestAnObjectOfTheSameNameThatIsNotBerthsIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSimulatedTenant(t).serve(kubernetes.Options{})
	for kind, spec := range map[string]string{
		"Secret":        `"apiVersion": "v1", "stringData": {"theirs": "1", "too": "2"}`,
		"NetworkPolicy": `"apiVersion": "networking.k8s.io/v1", "spec": {"podSelector": {"matchLabels": {"app": "theirs"}}}`,
		"StatefulSet": `"apiVersion": "apps/v1", "spec": {"selector": {"matchLabels": {"app": "theirs"}},
			"template": {"metadata": {"labels": {"app": "theirs"}}, "spec": {"containers": [{"name": "theirs", "image": "theirs"}]}}}`,
	} {
		id := s.Agent(kind).ID
		object, named := kind+"/"+nameOf(id), kind+" "+s.Tenant.Namespace+"/"+nameOf(id)
		_, err := s.Kubectl(t.Context(), `{"kind": "`+kind+`", "metadata": {"name": "`+nameOf(id)+`"}, `+spec+`}`, "create", "--filename=-")
		require.NoError(t, err)
		look := func() string { return s.get(object, ".metadata['uid', 'deletionTimestamp', 'labels']}{.spec}{.data") }
		before := look()

		failure := s.Deploy(id).Error
		require.NotNil(t, failure, kind)
		assert.Equal(t, fault.AgentNotManaged, failure.Code)
		assert.Contains(t, failure.Message, named)
		_, err = s.Deletions.Confirm(t.Context(), s.Admin, s.Site.Namespace, id, deletion.Consent{Force: true})
		assert.True(t, fault.Is(err, fault.AgentNotManaged), err)
		require.ErrorContains(t, err, named)

		_, err = s.Deletions.Confirm(t.Context(), s.Admin, s.Site.Namespace, id, deletion.Consent{RecordOnly: true})
		require.NoError(t, err)
		assert.Equal(t, deletion.Deleted, s.AwaitDeletion(id).State)
		assert.Zero(t, s.purge(id))
		assert.Equal(t, before, look())
		assert.Empty(t, s.kubectl("get", everything, "--output=name", "--selector=berth/agent"))
	}
}
