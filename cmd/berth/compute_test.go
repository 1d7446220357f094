package main_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// forKubernetes has all that a server on Kubernetes needs, but a kubeconfig.
func (s shell) forKubernetes() shell {
	return s.with("BERTH_LISTEN=127.0.0.1:0", "BERTH_COMPUTE=kubernetes", "BERTH_KUBERNETES_IMAGE=runtime", "BERTH_AGENT_URL=http://127.0.0.1:8700",
		"KUBECONFIG="+filepath.Join(s.dir, "kubeconfig"), "KUBERNETES_SERVICE_HOST=")
}

func TestABadKubernetesFlagIsNamedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	sh := newShell(t).forKubernetes()

	for flag, want := range map[string]string{
		"--kubernetes-image=":           "needs --kubernetes-image",
		"--agent-url=":                  "needs --agent-url",
		"--agent-url=berth.svc":         "needs --agent-url",
		"--kubernetes-cpu=0":            "--kubernetes-cpu must be",
		"--kubernetes-cpu=plenty":       "--kubernetes-cpu must be",
		"--kubernetes-volume-size=10":   "--kubernetes-volume-size must be",
		"--kubernetes-volume-size=off":  "--kubernetes-volume-size must be",
		"--kubernetes-volume-size=vast": "--kubernetes-volume-size must be",
		"--agent-memory=off":            "--agent-memory cannot be off",
	} {
		assert.Contains(t, sh.failure("serve", flag), want, flag)
	}
	assert.NoDirExists(t, sh.data(""))
	assert.Contains(t, sh.failure("serve"), "name one with --kubeconfig")
}

func TestAnInstallationMovesUntilAnAgentHasBeenDeployed(t *testing.T) {
	t.Parallel()
	here := newShell(t)
	there := here.forKubernetes()
	outage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(outage.Close)
	require.NoError(t, os.WriteFile(filepath.Join(here.dir, "kubeconfig"), []byte(`{"current-context": "c",
		"clusters": [{"name": "c", "cluster": {"server": "`+outage.URL+`"}}],
		"contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "crew"}}]}`), 0o600))

	there.serve().stop()
	assert.Contains(t, here.output("backup", "saved"), "labelled berth/agent in the namespace crew")
	doctor, _ := there.command("doctor")
	printed, err := doctor.Output()
	require.EqualError(t, err, "exit status 1")
	assert.Contains(t, string(printed), "PROBLEM  Storage\n       - This check could not finish: Berth cannot reach the Kubernetes API server")

	server := here.serve()
	client := here.with("BERTH_URL="+server.url, "BERTH_API_KEY="+here.line("admin", "key"))
	client.output("agent", "create", "Wren", "--no-deploy")
	client.output("agent", "deploy", "Wren", "--no-wait")
	server.stop()

	assert.Contains(t, there.failure("serve"), "was served with “--compute local”")
	assert.Contains(t, here.line("admin", "link"), server.url, "a refused server changes nothing")
}
