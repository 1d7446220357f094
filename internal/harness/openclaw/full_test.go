//go:build full

package openclaw_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/provider"
	"berth/internal/provider/echo"
	"berth/internal/provider/providertest"
)

// One Agent is deployed again and again, so each case also proves that nothing
// in OpenClaw's state outranks a new address, key or model.
func TestEveryKindOfProviderIsReached(t *testing.T) {
	agent := newAgent(t)
	for _, test := range []struct {
		name, values string
		target       provider.Target
		route        string
		// fromCatalog is in the request only if OpenClaw knew the model's limits.
		fromCatalog string
	}{
		{
			name: "a model of OpenAI's", values: `{}`, route: "/v1/responses", fromCatalog: `"reasoning":{`,
			target: provider.Target{Name: "openai", Model: "gpt-5.4", BaseURL: "/v1", API: provider.Responses},
		},
		{
			name: "an unlisted model of OpenAI's, with plugins on", values: `{"plugins":{}}`, route: "/v1/responses",
			target: provider.Target{Name: "openai", Model: "gpt-x", BaseURL: "/v1", API: provider.Responses},
		},
		{
			name: "a model of Anthropic's", values: `{}`, route: "/v1/messages", fromCatalog: `"max_tokens":128000`,
			target: provider.Target{Name: "anthropic", Model: "claude-sonnet-5", API: provider.Messages},
		},
		{
			name: "an ID that starts with another provider", values: `{}`, route: "/v1/chat/completions",
			target: provider.Target{Name: "custom", Model: "openai/gpt-x", BaseURL: "/v1", API: provider.ChatCompletions},
		},
		{
			name: "an ID that starts with its own provider", values: `{}`, route: "/v1/chat/completions",
			target: provider.Target{Name: "custom", Model: "custom/owl", BaseURL: "/v1", API: provider.ChatCompletions},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			key := "sk-" + test.target.Model
			model := providertest.New(t, providertest.Options{Key: key})
			spec := specFor(test.values, test.target)
			spec.Model.BaseURL = model.URL + test.target.BaseURL
			spec.ModelKey = key
			agent.deploy(t, spec)

			seen, err := agent.say(t.Context(), "same", "Hello")

			require.NoError(t, err)
			assert.Equal(t, providertest.Greeting, seen.reply())
			request := lastRequest(t, model)
			assert.Equal(t, test.route, request.Path)
			assert.Equal(t, test.target.Model, request.Model)
			assert.Contains(t, request.Body, identity)
			assert.Contains(t, request.Body, test.fromCatalog)
		})
	}

	t.Run("Offline echo", func(t *testing.T) {
		berth := httptest.NewServer(http.StripPrefix(echo.Path, echo.Handler()))
		defer berth.Close()
		spec := specFor(`{}`, provider.Target{
			Name: string(provider.Echo), Model: echo.Model, BaseURL: berth.URL + echo.Path, API: provider.ChatCompletions,
		})
		spec.ModelKey = ""
		agent.deploy(t, spec)

		seen, err := agent.say(t.Context(), "same", "Is anybody there?")

		require.NoError(t, err)
		assert.Contains(t, seen.reply(), "Is anybody there?")
	})
}

func TestAdmitAgreesWithOpenClawsOwnValidator(t *testing.T) {
	process := launch(t, specFor(`{}`, compatible))
	validate := func(t *testing.T, values string) string {
		t.Helper()
		home := t.TempDir()
		file := filepath.Join(home, "openclaw.json")
		require.NoError(t, os.WriteFile(file, []byte(values), 0o600))
		cmd := exec.CommandContext(t.Context(), process.Command[0], process.Command[1], "config", "validate", "--json")
		cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + process.Env["PATH"], "OPENCLAW_CONFIG_PATH=" + file}
		verdict, _ := cmd.Output() // It exits with 1 for a refusal.
		return string(verdict)
	}

	for name, values := range admitted {
		t.Run("admits "+name, func(t *testing.T) {
			t.Parallel()
			assert.Regexp(t, `"valid":\s*true`, validate(t, values))
		})
	}
	for name, test := range refused {
		t.Run("refuses "+name, func(t *testing.T) {
			t.Parallel()
			assert.Regexp(t, `"valid":\s*false`, validate(t, test.values))
		})
	}
}
