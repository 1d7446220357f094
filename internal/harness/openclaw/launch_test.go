package openclaw_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/provider"
)

var (
	placement = compute.Placement{
		Home: "/a/home", Temp: "/a/tmp", State: "/a/state", Workspace: "/a/workspace", Settings: "/a/settings", Port: 4242,
	}
	compatible = provider.Target{
		Kind: provider.Compatible, Name: "custom", Model: "acme/owl-3:8b-free",
		BaseURL: "http://127.0.0.1:1/v1", API: provider.ChatCompletions,
	}
)

const (
	modelKey     = "sk-demo-41"
	gatewayToken = "token-of-the-gateway"
)

func specFor(values string, model provider.Target) harness.Spec {
	return harness.Spec{Values: json.RawMessage(values), Model: model, ModelKey: modelKey, Token: gatewayToken}
}

func launch(t *testing.T, spec harness.Spec) compute.Process {
	t.Helper()
	process, err := openclawtest.Installed(t).Launch(spec, placement)
	require.NoError(t, err)
	return process
}

// setting returns the JSON at a dotted path of the process's file, or "".
func setting(t *testing.T, process compute.Process, path string) string {
	t.Helper()
	value := json.RawMessage(process.Files["openclaw.json"])
	for key := range strings.SplitSeq(path, ".") {
		var parent map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(value, &parent))
		if value = parent[key]; value == nil {
			return ""
		}
	}
	var compact bytes.Buffer
	require.NoError(t, json.Compact(&compact, value))
	return compact.String()
}

func TestLaunchWritesAFileThatTheSchemaAdmits(t *testing.T) {
	for name, values := range admitted {
		t.Run(name, func(t *testing.T) {
			process := launch(t, specFor(values, compatible))

			assert.NoError(t, openclawtest.Installed(t).Admit(t.Context(), process.Files["openclaw.json"]))
		})
	}
}

func TestLaunchOverridesWhatBerthOwns(t *testing.T) {
	process := launch(t, specFor(`{
		"gateway":{"mode":"remote","bind":"lan","port":80,"auth":{"mode":"none"},"tls":{"enabled":true},
			"tailscale":{"mode":"funnel"},"controlUi":{"enabled":true},"reload":{"mode":"off"}},
		"agents":{"defaults":{"workspace":"/","skipBootstrap":false}},
		"logging":{"file":"/etc/log","level":"debug"},
		"update":{"checkOnStart":true,"auto":{"enabled":true}},
		"telemetry":{"enabled":true},"discovery":{"mdns":{"mode":"full"}}}`, compatible))

	assert.JSONEq(t, `{"mode":"local","bind":"loopback","port":4242,"controlUi":{"enabled":false},"reload":{"mode":"off"},
		"auth":{"mode":"token","token":{"source":"env","provider":"default","id":"OPENCLAW_GATEWAY_TOKEN"}}}`,
		setting(t, process, "gateway"))
	assert.Equal(t, `"/a/workspace"`, setting(t, process, "agents.defaults.workspace"))
	assert.Equal(t, "true", setting(t, process, "agents.defaults.skipBootstrap"))
	assert.JSONEq(t, `{"file":"/a/state/gateway.log","level":"debug"}`, setting(t, process, "logging"))
	assert.JSONEq(t, `{"checkOnStart":false,"auto":{"enabled":false}}`, setting(t, process, "update"))
	assert.Equal(t, "false", setting(t, process, "telemetry.enabled"))
	assert.Equal(t, `"off"`, setting(t, process, "discovery.mdns.mode"))
}

func TestLaunchSwitchesOffOnlyWhatTheConfigurationDoesNotMention(t *testing.T) {
	for name, test := range map[string]struct{ values, path, want string }{
		"plugins by default":        {`{}`, "plugins", `{"enabled":false}`},
		"chosen plugins":            {`{"plugins":{"allow":["x"]}}`, "plugins", `{"allow":["x"]}`},
		"a channel is a plugin":     {`{"channels":{"telegram":{}}}`, "plugins", ""},
		"so is another provider":    {`{"agents":{"defaults":{"model":{"fallbacks":["google/g"]}}}}`, "plugins", ""},
		"but not the Agent's own":   {`{"agents":{"defaults":{"model":{"fallbacks":["custom/g"]}}}}`, "plugins", `{"enabled":false}`},
		"the heartbeat by default":  {`{}`, "agents.defaults.heartbeat", `{"every":"0m"}`},
		"a chosen heartbeat":        {`{"agents":{"defaults":{"heartbeat":{"every":"1h"}}}}`, "agents.defaults.heartbeat", `{"every":"1h"}`},
		"cron by default":           {`{}`, "cron", `{"enabled":false}`},
		"cron that is mentioned":    {`{"cron":{}}`, "cron", `{}`},
		"one default among choices": {`{"tools":{"deny":["exec"]}}`, "tools", `{"deny":["exec"],"toolSearch":false}`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, setting(t, launch(t, specFor(test.values, compatible)), test.path))
		})
	}
}

func TestLaunchKeepsEveryDigitAndCharacter(t *testing.T) {
	const params = `{"big":9007199254740993,"id":"1190000000000000123","path":"D:\\data\\\"x\"","ratio":1.10}`

	process := launch(t, specFor(`{"agents":{"defaults":{"params":`+params+`}}}`, compatible))

	assert.Equal(t, params, setting(t, process, "agents.defaults.params")) //nolint:testifylint // JSONEq rounds numbers.
}

func TestLaunchDescribesTheProviderAndKeepsWhatWasWritten(t *testing.T) {
	process := launch(t, specFor(`{
		"agents":{"defaults":{
			"model":{"primary":"custom/acme/owl-3:8b-free","fallbacks":["custom/small","other/big"]},
			"models":{"custom/small":{"alias":"s","agentRuntime":{"id":"codex"}}}}},
		"models":{"providers":{"custom":{"baseUrl":"127.0.0.1:1","apiKey":"stale","timeoutSeconds":9,
			"models":[{"id":"acme/owl-3:8b-free","name":"Owl","contextWindow":32000}]}}}}`, compatible))

	assert.JSONEq(t, `{"custom":{
		"baseUrl":"http://127.0.0.1:1/v1","api":"openai-completions","timeoutSeconds":9,"agentRuntime":{"id":"openclaw"},
		"apiKey":{"source":"env","provider":"default","id":"AGENT_MODEL_KEY"},
		"models":[{"id":"acme/owl-3:8b-free","name":"Owl","contextWindow":32000},{"id":"small","name":"small"}]}}`,
		setting(t, process, "models.providers"))
	assert.JSONEq(t, `{"custom/small":{"alias":"s","agentRuntime":{"id":"openclaw"}}}`, setting(t, process, "agents.defaults.models"))
	assert.Equal(t, `["custom/small","other/big"]`, setting(t, process, "agents.defaults.model.fallbacks"))
}

func TestLaunchWithoutAKeyUsesTheConfigurationsOrAPlaceholder(t *testing.T) {
	for values, want := range map[string]string{
		`{}`: `"no-key"`,
		`{"models":{"providers":{"custom":{"apiKey":"${BOUND}"}}}}`: `"${BOUND}"`,
	} {
		spec := specFor(values, compatible)
		spec.ModelKey = ""

		process := launch(t, spec)

		assert.Equal(t, want, setting(t, process, "models.providers.custom.apiKey"))
		assert.Equal(t, []string{gatewayToken}, process.Secrets)
	}
}

func TestLaunchPutsSecretsInTheEnvironmentAlone(t *testing.T) {
	spec := specFor(`{}`, compatible)
	spec.Env = map[string]string{"NOTES_TOKEN": "bound-value", "OPENCLAW_GATEWAY_TOKEN": "usurper"}

	process := launch(t, spec)

	assert.Subset(t, process.Env, map[string]string{
		"NOTES_TOKEN": "bound-value", "AGENT_MODEL_KEY": modelKey, "OPENCLAW_GATEWAY_TOKEN": gatewayToken,
	})
	assert.ElementsMatch(t, []string{"bound-value", "usurper", modelKey, gatewayToken}, process.Secrets)
	for _, secret := range process.Secrets {
		assert.NotContains(t, string(process.Files["openclaw.json"]), secret)
		assert.NotContains(t, strings.Join(process.Command, " "), secret)
	}
}

func TestLaunchNamesOnlyRealPathsForTheSandbox(t *testing.T) {
	process := launch(t, specFor(`{}`, compatible))

	for _, path := range append(process.Installs, process.Command[:2]...) {
		resolved, err := filepath.EvalSymlinks(path)
		require.NoError(t, err)
		assert.Equal(t, resolved, path)
	}
}
