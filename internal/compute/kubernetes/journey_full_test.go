//go:build full

package kubernetes_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/compute/kubernetes/clustertest"
	"berth/internal/gitproxy/gittest"
	"berth/web/api/apitest"
)

// team is the program with real runtimes in real Pods, and one repository.
type team struct {
	*installation
	api  apitest.Client
	repo gittest.Repo
}

func newTeam(t *testing.T) team {
	t.Helper()
	in := newTenant(t)
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", ":0")
	require.NoError(t, err)
	port := free.Addr().(*net.TCPAddr).Port
	require.NoError(t, free.Close())
	roots, err := gittest.CertificateFile(t.TempDir())
	require.NoError(t, err)
	b := in.install("SSL_CERT_FILE="+roots, fmt.Sprint("BERTH_LISTEN=0.0.0.0:", port), fmt.Sprint("BERTH_AGENT_URL=http://", clustertest.NodeAddress, ":", port))

	api := apitest.New(t, b.serve()).WithKey(b.run("admin", "key"))
	inNamespace := "/namespaces/" + api.Get("/namespaces").Each("id")[0]
	token := api.Post(inNamespace+"/secrets", map[string]string{"name": "Git token", "value": gittest.Token}).Expect(http.StatusCreated)
	repo := gittest.New(t).Repo("app")
	api.Post(inNamespace+"/repositories", fmt.Sprintf(`{"ref": "app", "url": %q, "allowedProfiles": ["git-write"], "secretRef": %s, "runScript": "flock /tmp/running sleep 1000"}`,
		repo.URL, token.JSON("data.ref"))).Expect(http.StatusCreated)
	return team{b, api, repo}
}

// inPod runs a script as the Agent, behind Berth's back.
func (b team) inPod(agentID, script string) string {
	b.t.Helper()
	return b.kubectl("exec", podOf(agentID), "--container=tools", "--", "sh", "-ec", "export HOME=/agent/home; cd /agent/workspace; "+script)
}

func TestEachHarnessAnswersFromAPodAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	for _, harness := range []string{"openclaw", "codex"} {
		t.Run(harness, func(t *testing.T) {
			b := newTeam(t)
			b.run("agent", "create", "Triage", "--harness", harness, "--repo", "app", "--profile", "git-write")
			a := b.agent("Triage")
			path := "/namespaces/" + a.NamespaceID + "/agents/" + a.ID
			assert.Equal(t, harness+" tools", b.get(podOf(a.ID), ".spec.containers[*].name"))
			assert.Contains(t, b.run("agent", "chat", "Triage", "Hello from outside"), "Hello from outside")

			b.api.Do(http.MethodPut, path+"/workspace/files/USER.md", map[string]string{"content": "Written in the console"}).Expect(http.StatusOK)
			b.run("worktree", "create", "Triage", "fix")
			tree := b.inPod(a.ID, `echo worktrees/*`)
			b.inPod(a.ID, `cd `+tree+`; echo mended >fix.txt; git add .; git commit -qm Mend; git push -q`)
			assert.Len(t, b.repo.Branches(), 2)
			assert.Contains(t, b.run("worktree", "chat", "Triage", "fix", "Hello in there"), "Hello in there")

			before := b.get(podOf(a.ID), ".metadata.uid")
			b.kubectl("delete", podOf(a.ID))
			b.kubectl("wait", "--for=create", podOf(a.ID), "--timeout="+patience.String())
			b.kubectl("wait", "--for=condition=Ready", podOf(a.ID), "--timeout="+patience.String())
			b.awaitStatus("Triage", agent.Running)
			assert.NotEqual(t, before, b.get(podOf(a.ID), ".metadata.uid"))
			assert.Equal(t, "Written in the console", b.api.Get(path+"/workspace/files/USER.md").Text("data.content"))
			assert.Equal(t, "mended", b.inPod(a.ID, `cat `+tree+`/fix.txt`))

			// A script ends with the Berth that started it, and the runtime does not.
			b.api.Post(path+"/"+tree+"/run-script/start", nil).Expect(http.StatusNoContent)
			b.inPod(a.ID, `timeout 200 sh -c 'while flock --nonblock /tmp/running true; do sleep 0.1; done'`)
			b.kill()
			b.inPod(a.ID, `flock --timeout 200 /tmp/running true`)
			b.serve()
			b.awaitStatus("Triage", agent.Running)
			assert.Contains(t, b.run("agent", "chat", "Triage", "Still there?"), "Still there?")

			b.run("worktree", "delete", "Triage", "fix", "--yes")
			assert.Empty(t, b.inPod(a.ID, `ls worktrees`))
			assert.Len(t, strings.Fields(b.inPod(a.ID, `git -C repos/*/ branch --format '%(refname)'`)), 1)
			b.run("agent", "delete", "Triage", "--yes")
			b.run("agent", "purge", "Triage", "--yes")
			assert.Empty(t, b.objects())
		})
	}
}

func TestAGatewayAndCodexShareAPod(t *testing.T) {
	t.Parallel()
	b := newTeam(t)
	b.run("agent", "create", "Triage", "--harness", "codex", "--no-deploy")
	a := b.agent("Triage")
	configuration := "/namespaces/" + a.NamespaceID + "/configurations/" + a.ConfigurationID
	// Any setting that only the gateway knows brings one.
	values := strings.Replace(b.api.Get(configuration).JSON("data.values"), "{", `{"messages": {"ackReaction": "x"}, `, 1)
	b.api.Patch(configuration, `{"expectedGeneration": 1, "values": `+values+`}`).Expect(http.StatusOK)

	b.run("agent", "deploy", "Triage")

	assert.Equal(t, "openclaw codex tools", b.get(podOf(a.ID), ".spec.containers[*].name"))
	assert.Contains(t, b.run("agent", "chat", "Triage", "Hello through the gateway"), "Hello through the gateway")
	b.run("agent", "stop", "Triage")
	assert.Contains(t, b.run("agent", "logs", "Triage"), "gateway")
}
