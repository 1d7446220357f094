package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/harness"
	"berth/internal/provider/providertest"
	"berth/web/api/apitest"
)

func TestACodexConversationGoesOnAfterARestoreToAnotherPath(t *testing.T) {
	t.Parallel()
	api, path, session, endpoint := converseAcrossARestore(t, harness.Codex)

	// A new process has only the files that the restore edited, and what has been added to them.
	api.Post(path+"/deploy", nil).Expect(http.StatusAccepted)
	awaitRunning(t, api, path)
	api.Post(path+"/chat", map[string]string{"message": "And now?", "session": session}).Expect(http.StatusOK)
	assertTold(t, endpoint.LastRequest(), "The password is heron", "Where are you?", "And now?")
}

// converseAcrossARestore matters because runtimes keep absolute paths in their own files.
func converseAcrossARestore(t *testing.T, runtime harness.ID) (api apitest.Client, path, session string, endpoint *providertest.Server) {
	endpoint = providertest.New(t, providertest.Options{Key: apptest.Key, Models: []string{apptest.OpenAIModel()}})
	first := startServer(t, "--openai-url", endpoint.URL)
	key := run(t, binary, "admin", "key", "--data", first.data)
	api = apitest.New(t, first.url).WithKey(key)
	path = createAgentOn(api, runtime)
	api.Post(path+"/deploy", nil).Expect(http.StatusAccepted)
	awaitRunning(t, api, path)
	session = api.Post(path+"/chat", map[string]string{"message": "The password is heron"}).Expect(http.StatusOK).Text("data.session")

	file, moved := filepath.Join(t.TempDir(), "berth.tar.zst"), filepath.Join(t.TempDir(), "moved")
	run(t, binary, "backup", "--data", first.data, file)
	first.stop()
	run(t, binary, "restore", "--data", moved, file, "--key-file", filepath.Join(first.data, "master.key"))
	require.NoError(t, os.RemoveAll(first.data))
	api = apitest.New(t, startServerIn(t, moved, "--openai-url", endpoint.URL).url).WithKey(key)
	awaitRunning(t, api, path)

	api.Do(http.MethodPut, path+"/workspace/files/IDENTITY.md", map[string]string{"content": "You have moved house."}).Expect(http.StatusOK)
	endpoint.Script(providertest.Shell("pwd"), providertest.Text("Still here"))
	reply := api.Post(path+"/chat", map[string]string{"message": "Where are you?", "session": session}).Expect(http.StatusOK)
	assert.Contains(t, reply.Text("data.reply"), "Still here")
	last := endpoint.LastRequest()
	assert.Equal(t, apptest.Key, last.Key)
	assert.Contains(t, last.ToolOutput(), moved)
	assertTold(t, last, "The password is heron", "You have moved house.")
	return api, path, session, endpoint
}

func assertTold(t *testing.T, request providertest.Request, texts ...string) {
	t.Helper()
	assert.Empty(t, slices.DeleteFunc(texts, func(text string) bool { return strings.Contains(request.Body, text) }), "the model was not told")
}

// createAgentOn returns the Agent's path in the API.
func createAgentOn(api apitest.Client, runtime harness.ID) string {
	in := "/namespaces/" + api.Get("/namespaces").Each("id")[0]
	values := fmt.Appendf(nil, `{"agents":{"defaults":{"model":%[1]q,"models":{%[1]q:{"agentRuntime":{"id":%[2]q}}}}}}`, "openai/"+apptest.OpenAIModel(), runtime)
	secret := api.Post(in+"/secrets", map[string]string{"name": "Key", "value": apptest.Key}).Expect(http.StatusCreated)
	configuration := api.Post(in+"/configurations", map[string]any{"kind": "agent", "values": json.RawMessage(values)}).Expect(http.StatusCreated)
	return in + "/agents/" + api.Post(in+"/agents", map[string]any{
		"name": "Mover", "configurationId": configuration.Text("data.id"),
		"harnessAuth": map[string]any{"method": "api_key", "source": json.RawMessage(secret.JSON("data.ref"))},
	}).Expect(http.StatusCreated).Text("data.id")
}

func awaitRunning(t *testing.T, api apitest.Client, path string) {
	t.Helper()
	var seen apitest.Reply
	status := func() agent.Status { return agent.Status(seen.Text("data.runtime.status")) }
	require.Eventually(t, func() bool {
		seen = api.Get(path)
		return status() != agent.Deploying
	}, patience, pollInterval)
	require.Equal(t, agent.Running, status(), seen.Body)
}
