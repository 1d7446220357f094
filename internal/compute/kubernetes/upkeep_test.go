package kubernetes_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/compute/kubernetes"
	"berth/internal/harness/codex/codextest"
	"berth/internal/naming"
)

// failure returns all that a command printed, which must fail.
func (b *installation) failure(args ...string) string {
	b.t.Helper()
	output, err := b.command(args...).CombinedOutput()
	require.Error(b.t, err, "berth %v: %s", args, output)
	return string(output)
}

// deploy returns the ID of a new Agent, once that runs.
func (b *installation) deploy(name string) string {
	b.t.Helper()
	b.run("agent", "create", name, "--no-deploy")
	b.run("agent", "deploy", name)
	return b.awaitStatus(name, agent.Running).ID
}

func claimOf(agentID string) string { return "persistentvolumeclaim/" + nameOf(agentID) }

func TestARestoredBerthKeepsItsClaimsAndDoctorRepairsOnlyItsOwn(t *testing.T) {
	t.Parallel()
	codextest.Installed(t)
	in := newSimulatedTenant(t)
	b, neighbour := in.install("BERTH_MASTER_KEY="+strings.Repeat("5c", 32)), in.install()
	b.serve()
	neighbour.serve()
	kept, neighbours := b.deploy("Kept"), neighbour.deploy("Neighbour")
	keptClaim, neighboursPod := in.get(claimOf(kept), ".metadata.uid"), in.get(podOf(neighbours), ".metadata.uid")
	claims, file := "the volume claims labelled berth/agent in the namespace "+in.Namespace, filepath.Join(t.TempDir(), "backup")
	printed := b.run("backup", file)
	assert.Contains(t, printed, "the database only")
	assert.Contains(t, printed, "take snapshots of "+claims)
	late := b.deploy("Late")
	b.kill()

	printed = b.run("doctor", "--compute=local")
	assert.Contains(t, printed, "ok       Processes: 2 groups", "Agents outlive their server, and the neighbour's is not counted")
	for _, check := range []string{"Worktrees", "File permissions", "Runtime image", "Sandbox", "Self-test"} {
		assert.Contains(t, printed, "skipped  "+check+": ")
	}
	assert.NotContains(t, printed, "All is well")

	b.env = append(b.env, "BERTH_DATA="+t.TempDir())
	assert.Contains(t, b.run("restore", file), "Berth takes back "+claims)
	for _, elsewhere := range []string{"--compute=local", "--kubernetes-namespace=other"} {
		assert.Contains(t, b.failure("serve", elsewhere), "was served with “--compute kubernetes --kubernetes-namespace "+in.Namespace+"”")
	}
	nobodys, nameless := naming.NewID("agt"), in.driver(kubernetes.Options{})
	_, err := nameless.Place(t.Context(), nobodys)
	require.NoError(t, err)
	require.NoError(t, nameless.Trash(t.Context(), kept), "as if it had been deleted since the backup")

	printed = b.failure("doctor")
	assert.Contains(t, printed, "StatefulSet "+in.Namespace+"/"+nameOf(late)+" belongs to "+late+", and there is no such Agent")
	assert.Contains(t, printed, nameOf(late)+" is the storage of an Agent that the database does not have")
	assert.Contains(t, printed, "has not been deleted, but its storage is in the trash")
	assert.Contains(t, printed, "problems found: 4")

	printed = b.failure("doctor", "--repair")
	assert.Contains(t, printed, "nothing says which Installation made it")
	assert.Contains(t, printed, "problems found: 1")
	assert.Equal(t, nameOf(late), in.kubectl("get", "persistentvolumeclaims", "--selector=berth/trashed", "--output=jsonpath={.items[*].metadata.name}"))
	assert.Empty(t, in.get(podOf(late), ".metadata.uid"))
	assert.Equal(t, neighboursPod, in.get(podOf(neighbours), ".metadata.uid"))

	in.kubectl("delete", claimOf(nobodys), claimOf(late))
	b.serve()
	b.awaitStatus("Kept", agent.Running)
	assert.Equal(t, keptClaim, in.get(claimOf(kept), ".metadata.uid"))

	b.run("agent", "stop", "Kept")
	b.awaitStatus("Kept", agent.Stopped)
	in.kubectl("delete", claimOf(kept))
	eventually(t, func(t *assert.CollectT) { // The job ends a moment after its outcome shows.
		report, _ := b.command("doctor").Output()
		assert.Contains(t, string(report), "has been deployed, but its storage is gone")
	})
}
