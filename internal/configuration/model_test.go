package configuration_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/harness"
	"berth/internal/provider"
)

// modelDocument has the given members in agents.defaults and models.providers.
func modelDocument(t *testing.T, defaults, providers string) configuration.Document {
	t.Helper()
	return document(t, `{agents: {defaults: {`+defaults+`}}, models: {providers: {`+providers+`}}}`)
}

func TestModelIsReadFromThePrimary(t *testing.T) {
	for name, tc := range map[string]struct {
		defaults, providers string
		want                provider.Target
	}{
		"a string":  {`model: "openai/gpt"`, ``, provider.Target{Kind: provider.OpenAI, Name: "openai", Model: "gpt"}},
		"an object": {`model: {primary: "anthropic/c"}`, `anthropic: {models: []}`, provider.Target{Kind: provider.Anthropic, Name: "anthropic", Model: "c"}},
		"echo":      {`model: "offline-echo/echo"`, ``, provider.Target{Kind: provider.Echo, Name: "offline-echo", Model: "echo"}},
		"an endpoint": {
			`model: "lab/acme/owl-3:8b-free"`, `lab: {baseUrl: "https://lab.test/v1/chat/completions"}`,
			provider.Target{Kind: provider.Compatible, Name: "lab", Model: "acme/owl-3:8b-free", BaseURL: "https://lab.test/v1", API: provider.ChatCompletions},
		},
		"a known name with its own address": {
			`model: "openai/gpt"`, `openai: {baseUrl: "https://lab.test", api: "openai-responses"}`,
			provider.Target{Kind: provider.Compatible, Name: "openai", Model: "gpt", BaseURL: "https://lab.test/v1", API: provider.Responses},
		},
		"the model's Harness over the provider's": {
			`model: "openai/gpt", models: {"openai/gpt": {agentRuntime: {id: "openclaw"}}}`, `openai: {agentRuntime: {id: "codex"}}`,
			provider.Target{Kind: provider.OpenAI, Name: "openai", Model: "gpt"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := configuration.Model(modelDocument(t, tc.defaults, tc.providers).JSON())
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestAModelThatCannotRunIsRefusedByPath(t *testing.T) {
	for name, tc := range map[string]struct{ defaults, providers, path string }{
		"none":               {``, ``, "/agents/defaults/model"},
		"no provider":        {`model: "gpt"`, ``, "/agents/defaults/model"},
		"no ID":              {`model: {primary: "openai/"}`, ``, "/agents/defaults/model"},
		"no address":         {`model: "lab/m"`, ``, "/models/providers/lab/baseUrl"},
		"the name of a kind": {`model: "compatible/m"`, ``, "/models/providers/compatible/baseUrl"},
		"a bad address":      {`model: "lab/m"`, `lab: {baseUrl: "ftp://lab.test"}`, "/models/providers/lab/baseUrl"},
		"another Harness":    {`model: "openai/m", models: {"openai/m": {agentRuntime: {id: "pi"}}}`, ``, "/agents/defaults/models/openai~1m/agentRuntime/id"},
		"one in the list":    {`model: "openai/m"`, `openai: {models: [{id: "m", agentRuntime: {id: "pi"}}]}`, "/models/providers/openai/models/0/agentRuntime/id"},
		"Codex on Anthropic": {`model: "anthropic/m"`, `anthropic: {agentRuntime: {id: "codex"}}`, "/models/providers/anthropic/agentRuntime/id"},
		"Codex on its API":   {`model: "lab/m"`, `lab: {baseUrl: "lab.test", api: "anthropic-messages", agentRuntime: {id: "codex"}}`, "/models/providers/lab/agentRuntime/id"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := configuration.Model(modelDocument(t, tc.defaults, tc.providers).JSON())
			assert.Equal(t, []string{"/values" + tc.path}, problemPaths(err))
		})
	}
}

var newModel = provider.Target{Kind: provider.OpenAI, Name: "openai", Model: "new"}

func TestAModelChangeCarriesSettingsOver(t *testing.T) {
	const runtime = `agentRuntime: {id: "openclaw"}`
	for name, tc := range map[string]struct{ defaults, providers, wantDefaults, wantProviders string }{
		"from nothing": {
			``, ``,
			`model: {primary: "openai/new"}, models: {"openai/new": {` + runtime + `}}`, ``,
		},
		"entries are renamed in place": {
			`model: "openai/old", models: {"openai/old": {params: {seed: 9007199254740993}}, z: {}}`,
			`openai: {models: [{id: "old", name: "old", maxTokens: 1.10}, {id: "z"}]}`,
			`model: "openai/new", models: {"openai/new": {params: {seed: 9007199254740993}, ` + runtime + `}, z: {}}`,
			`openai: {models: [{id: "new", name: "new", maxTokens: 1.10}, {id: "z"}]}`,
		},
		"a chosen display name stays": {
			`model: "openai/old"`, `openai: {models: [{id: "old", name: "Mine"}]}`,
			`model: "openai/new", models: {"openai/new": {` + runtime + `}}`, `openai: {models: [{id: "new", name: "Mine"}]}`,
		},
		"a model still in use stays": {
			`model: {primary: "openai/old", fallbacks: ["openai/old"]}, models: {"openai/old": {params: {t: 1.10}}}`,
			`openai: {models: [{id: "old"}]}`,
			`model: {primary: "openai/new", fallbacks: ["openai/old"]}, models: {"openai/old": {params: {t: 1.10}}, "openai/new": {params: {t: 1.10}, ` + runtime + `}}`,
			`openai: {models: [{id: "old"}, {id: "new", name: "new"}]}`,
		},
		"the new model's own settings win": {
			`model: "openai/old", models: {"openai/old": {alias: "o", streaming: true}, "openai/new": {alias: "n"}}`,
			`openai: {models: [{id: "old"}, {id: "new"}]}`,
			`model: "openai/new", models: {"openai/new": {alias: "n", streaming: true, ` + runtime + `}}`,
			`openai: {models: [{id: "old"}, {id: "new"}]}`,
		},
		"another provider's list is left alone": {
			`model: "lab/old", models: {"lab/old": {agentRuntime: {id: "codex"}}}`, `lab: {models: 1}, openai: {models: [{id: "old"}]}`,
			`model: "openai/new", models: {"openai/new": {` + runtime + `}}`, `lab: {models: 1}, openai: {models: [{id: "old"}, {id: "new", name: "new"}]}`,
		},
		"the same model again": {
			`model: "openai/new", models: {"openai/new": {alias: "n"}}`, ``,
			`model: "openai/new", models: {"openai/new": {alias: "n", ` + runtime + `}}`, ``,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := modelDocument(t, tc.defaults, tc.providers).WithModel(newModel, harness.OpenClaw)
			require.NoError(t, err)
			assert.Equal(t, string(modelDocument(t, tc.wantDefaults, tc.wantProviders).JSON()), string(got.JSON()))
		})
	}
}

func TestAModelChangeIsRefusedWhereItWouldDestroySomething(t *testing.T) {
	for text, path := range map[string]string{
		`{agents: []}`:                                         "/agents",
		`{agents: {defaults: {model: 1}}}`:                     "/agents/defaults/model",
		`{agents: {defaults: {models: null}}}`:                 "/agents/defaults/models",
		`{agents: {defaults: {models: {"openai/new": 1}}}}`:    "/agents/defaults/models/openai~1new",
		`{models: {providers: "x"}}`:                           "/models/providers",
		`{models: {providers: {openai: {models: {}}}}}`:        "/models/providers/openai/models",
		`{models: {providers: {openai: {models: ["a"]}}}}`:     "/models/providers/openai/models",
		`{models: {providers: {openai: {models: [{id: 1}]}}}}`: "/models/providers/openai/models",
		`{models: {providers: {openai: {baseUrl: "lab"}}}}`:    "/models/providers/openai/baseUrl",
	} {
		_, err := document(t, text).WithModel(newModel, harness.OpenClaw)
		assert.Equal(t, []string{"/values" + path}, problemPaths(err), text)
	}
}

func TestFallbacksOfOtherProvidersKeepTheirPlaces(t *testing.T) {
	const mixed = `model: {fallbacks: ["openai/a", "lab/x", "openai/b", "alias"]}`
	for _, tc := range []struct {
		defaults string
		ids      []string
		want     string
	}{
		{mixed, nil, `model: {fallbacks: ["lab/x", "alias"]}`},
		{mixed, []string{"b"}, `model: {fallbacks: ["openai/b", "lab/x", "alias"]}`},
		{mixed, []string{"b", "a", "c/d"}, `model: {fallbacks: ["openai/b", "lab/x", "openai/a", "alias", "openai/c/d"]}`},
		{`model: "openai/m"`, []string{"a"}, `model: {primary: "openai/m", fallbacks: ["openai/a"]}`},
		{`model: "openai/m"`, nil, `model: "openai/m"`},
	} {
		got, err := modelDocument(t, tc.defaults, "").WithFallbacks("openai", tc.ids)

		require.NoError(t, err)
		assert.Equal(t, string(modelDocument(t, tc.want, "").JSON()), string(got.JSON()))
		assert.Equal(t, tc.ids, got.Fallbacks("openai"))
	}
}
