package fronted_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/provider"
)

var custom = provider.Target{
	Kind: provider.Compatible, Name: "custom", Model: "owl", BaseURL: "http://127.0.0.1:1/v1", API: provider.Responses,
}

func launch(t *testing.T, spec harness.Spec) compute.Process {
	t.Helper()
	process, err := runtimeIn(userCache(t)).Launch(spec, compute.Placement{
		Home: "/a/home", Temp: "/a/tmp", State: "/a/state", Workspace: "/a/workspace", Settings: "/a/settings",
		Port: 4242, CompanionPort: 4343,
	})
	require.NoError(t, err)
	return process
}

// setting returns the JSON at a dotted path of the gateway's file.
func setting(t *testing.T, gateway compute.Process, path string) string {
	t.Helper()
	value := json.RawMessage(gateway.Files["openclaw.json"])
	for key := range strings.SplitSeq(path, ".") {
		var parent map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(value, &parent))
		value = parent[key]
	}
	return string(value)
}

func TestTheGatewayIsPointedAtItsCompanion(t *testing.T) {
	spec := specFor(custom)
	spec.Values = json.RawMessage(`{"plugins":{"enabled":false,"allow":["telegram"],"entries":{"codex":{"enabled":false,
		"config":{"discovery":{},"appServer":{"transport":"stdio","url":"ws://127.0.0.1:1","requestTimeoutMs":9}}}}}}`)

	gateway := launch(t, spec)

	assert.JSONEq(t, `{"enabled":true,"allow":["telegram","codex"],"slots":{"memory":"none"},"entries":{"codex":{"enabled":true,
		"config":{"discovery":{},"sessionCatalog":{"enabled":false},"appServer":{
			"transport":"websocket","url":"ws://127.0.0.1:4343","requestTimeoutMs":9,
			"authToken":{"source":"env","provider":"default","id":"OPENCLAW_GATEWAY_TOKEN"}}}}}}`, setting(t, gateway, "plugins"))
	assert.Equal(t, "4242", setting(t, gateway, "gateway.port"))
	assert.Contains(t, gateway.Companion.Command, "ws://127.0.0.1:4343")
}

func TestTheProvidersModelsAreHandedToCodex(t *testing.T) {
	spec := specFor(custom)
	spec.Values = json.RawMessage(`{
		"agents":{"defaults":{"model":{"primary":"custom/owl","fallbacks":["custom/acme/wren","other/big"]},
			"models":{"custom/owl":{"alias":"o","agentRuntime":{"id":"codex"}}}}},
		"models":{"providers":{"custom":{"baseUrl":"http://127.0.0.1:1/v1","models":[]}}}}`)

	gateway := launch(t, spec)

	assert.JSONEq(t, `{"primary":"codex/owl","fallbacks":["codex/berth/acme/wren","other/big"]}`, setting(t, gateway, "agents.defaults.model"))
	assert.JSONEq(t, `{"codex/owl":{"alias":"o","agentRuntime":{"id":"codex"}},"codex/berth/acme/wren":{"agentRuntime":{"id":"codex"}}}`,
		setting(t, gateway, "agents.defaults.models"))
	assert.JSONEq(t, `{"codex":{"baseUrl":"http://127.0.0.1:1/v1","api":"openai-responses",
		"models":[{"id":"owl","name":"owl"},{"id":"berth/acme/wren","name":"berth/acme/wren"}]}}`, setting(t, gateway, "models.providers"))
	assert.Contains(t, gateway.Companion.Command, `model_provider="berth"`, "Codex must know the provider by the same ID")
}

func TestOnlyCodexIsGivenTheModelsCredential(t *testing.T) {
	withKey, withToken := specFor(custom), specFor(custom)
	withToken.ModelKey, withToken.AccessToken = "", modelKey

	for _, spec := range []harness.Spec{withKey, withToken} {
		gateway := launch(t, spec)

		assert.Contains(t, fmt.Sprint(gateway.Companion.Env), modelKey)
		assert.NotContains(t, fmt.Sprint(gateway.Env, gateway.Command, string(gateway.Files["openclaw.json"])), modelKey)
	}
}

func TestTheSchemaAdmitsTheGatewaysFile(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles OpenClaw's schema")
	}
	assert.NoError(t, openclawtest.Installed(t).Admit(t.Context(), launch(t, specFor(custom)).Files["openclaw.json"]))
}

func TestThePluginThatEachAgentCopiesHoldsNoCodex(t *testing.T) {
	installs := launch(t, specFor(custom)).Installs

	packages, err := fs.Glob(os.DirFS(installs[len(installs)-1]), "node_modules/@*/codex*")

	require.NoError(t, err)
	assert.Equal(t, []string{"node_modules/@openai/codex", "node_modules/@openclaw/codex"}, packages)
}
