package codex_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/chatgpt"
	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/harness/codex/codextest"
	"berth/internal/toolchain"
)

func launch(t *testing.T, spec harness.Spec) compute.Process {
	t.Helper()
	process, err := codextest.Installed(t).Launch(spec, compute.Placement{Port: 4500})
	require.NoError(t, err)
	return process
}

func TestLaunchKeepsSecretsOffTheCommandLine(t *testing.T) {
	for name, accessToken := range map[string]string{"a key": "", "a service account": "at-robot-2209"} {
		t.Run(name, func(t *testing.T) {
			spec := specFor("https://models.example/v1")
			spec.AccessToken, spec.Env = accessToken, map[string]string{"TRACKER_TOKEN": "bound-secret-5512"}

			process := launch(t, spec)

			assert.Subset(t, process.Secrets, []string{token, "bound-secret-5512", cmp.Or(accessToken, modelKey)})
			for _, secret := range process.Secrets {
				assert.NotContains(t, strings.Join(process.Command, " "), secret)
			}
			assert.NotContains(t, slices.Collect(maps.Values(process.Env)), token)
		})
	}
}

func TestLaunchLetsNoBindingSteerCodex(t *testing.T) {
	spec := specFor("https://models.example/v1")
	spec.Env = map[string]string{"CODEX_HOME": "/etc", "AGENT_MODEL_KEY": "another", "TRACKER_TOKEN": "kept"}

	env := launch(t, spec).Env

	assert.NotContains(t, env, "CODEX_HOME")
	assert.Equal(t, modelKey, env["AGENT_MODEL_KEY"])
	assert.Equal(t, "kept", env["TRACKER_TOKEN"])
}

func TestLaunchSendsAServiceAccountTokenPastNoProxy(t *testing.T) {
	for backend, accounts := range map[string]string{
		chatgpt.DefaultBackendURL:                        "https://auth.openai.com/api/accounts",
		chatgpt.DefaultBackendURL + "/":                  "https://auth.openai.com/api/accounts",
		"https://proxy.example/openai/backend-api/codex": "https://proxy.example/openai/api/accounts",
	} {
		spec := specFor(backend)
		spec.AccessToken = "at-robot-2209"

		assert.Equal(t, accounts, launch(t, spec).Env["CODEX_AUTHAPI_BASE_URL"])
	}
}

func TestAnEmptyCacheSaysHowToInstall(t *testing.T) {
	runtime := codex.New(&toolchain.Cache{Dir: t.TempDir()})

	_, err := runtime.Launch(specFor("https://models.example/v1"), compute.Placement{})

	assertUnavailable(t, err, "berth runtime install")
	assert.False(t, runtime.Installed())
	assert.True(t, codextest.Installed(t).Installed())
}
