package openclaw_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/harness/openclaw"
	"berth/internal/harness/openclaw/openclawtest"
	"berth/internal/toolchain"
)

// admitted and refused are also put to OpenClaw's own validator, in the full tests.
var admitted = map[string]string{
	"nothing":      `{}`,
	"the starter":  `{"gateway":{"controlUi":{"enabled":true,"allowedOrigins":["http://127.0.0.1:18789","http://localhost:18789"]}}}`,
	"a bare model": `{"agents":{"defaults":{"model":"openai/gpt-x"}}}`,
	"a compatible model with fallbacks": `{
		"agents":{"defaults":{
			"model":{"primary":"custom/acme/owl-3:8b-free","fallbacks":["custom/small"]},
			"models":{"custom/acme/owl-3:8b-free":{"agentRuntime":{"id":"openclaw"}}}}},
		"models":{"providers":{"custom":{"baseUrl":"http://127.0.0.1:1/v1","api":"openai-completions",
			"models":[{"id":"acme/owl-3:8b-free","name":"acme/owl-3:8b-free"}]}}}}`,
	"an env reference":         `{"models":{"providers":{"openai":{"apiKey":{"source":"env","provider":"default","id":"MY_KEY"}}}}}`,
	"a variable in a header":   `{"mcp":{"servers":{"@acme/notes.v2":{"url":"http://127.0.0.1:1/mcp","headers":{"Authorization":"Bearer ${TOKEN}"}}}}}`,
	"a variable for a URL":     `{"env":{"vars":{"NOTES":"http://127.0.0.1:1"}},"mcp":{"servers":{"notes":{"url":"${NOTES}/mcp"}}}}`,
	"a variable for a choice":  `{"env":{"vars":{"LEVEL":"debug"}},"logging":{"level":"${LEVEL}"}}`,
	"keys that have defaults":  `{"channels":{"telegram":{"enabled":false,"botToken":"${BOT_TOKEN}"}}}`,
	"Slack":                    `{"channels":` + openclawtest.SlackChannels + `}`,
	"a number beyond a double": `{"agents":{"defaults":{"params":{"seed":9007199254740993}}}}`,
}

var refused = map[string]struct{ values, path, message string }{
	"an unknown key": {
		`{"gateway":{"bo/gus":"hunter2"}}`, "/gateway/bo~1gus",
		"gateway.bo/gus is not a setting that OpenClaw knows. Correct its spelling or remove it",
	},
	"the wrong type":        {`{"gateway":{"port":"hunter2"}}`, "/gateway/port", "gateway.port must be a whole number"},
	"a variable for a flag": {`{"cron":{"enabled":"${ON}"}}`, "/cron/enabled", "cron.enabled must be true or false"},
	"a number out of range": {`{"gateway":{"port":70000}}`, "/gateway/port", "gateway.port must be at most 65535"},
	"an extreme exponent":   {`{"gateway":{"port":1e-999999999}}`, "/gateway/port", "gateway.port must have an exponent nearer zero"},
	"none of the constants": {`{"gateway":{"mode":"hunter2"}}`, "/gateway/mode", `gateway.mode must be "local" or "remote"`},
	"an escaped variable":   {`{"gateway":{"mode":"$${MODE}"}}`, "/gateway/mode", `gateway.mode must be "local" or "remote"`},
	"none of the shapes": {
		`{"agents":{"defaults":{"model":7}}}`, "/agents/defaults/model",
		"agents.defaults.model must be a string or an object",
	},
	"a mistake inside one shape": {
		`{"agents":{"defaults":{"model":{"primary":"a/b","fallbacks":["a/c",7]}}}}`, "/agents/defaults/model/fallbacks/1",
		"agents.defaults.model.fallbacks.1 must be a string",
	},
	"a mistake inside one variant": {
		`{"gateway":{"auth":{"token":{"source":"env","provider":"default","id":"hunter2"}}}}`, "/gateway/auth/token/id",
		"gateway.auth.token.id must match the pattern ^[A-Z][A-Z0-9_]{0,127}$",
	},
	"none of the variants": {
		`{"gateway":{"auth":{"token":{"source":"hunter2","provider":"default","id":"A"}}}}`, "/gateway/auth/token/source",
		`gateway.auth.token.source must be "env", "file", "exec" or "store"`,
	},
	"a missing key": {
		`{"models":{"providers":{"openai":{"models":[{"id":"a"}]}}}}`, "/models/providers/openai/models/0/name",
		"models.providers.openai.models.0.name is missing. Add it",
	},
	"an empty string": {
		`{"models":{"providers":{"openai":{"region":""}}}}`, "/models/providers/openai/region",
		"models.providers.openai.region must have at least 1 character",
	},
	"a malformed URL": {
		`{"mcp":{"servers":{"notes":{"url":"hunter2"}}}}`, "/mcp/servers/notes/url",
		"mcp.servers.notes.url must be a full URL, such as https://example.com",
	},
	"a malformed name": {
		`{"browser":{"profiles":{"My Profile":{"cdpPort":9222}}}}`, "/browser/profiles/My Profile",
		"browser.profiles.My Profile has a name that must match the pattern ^[a-z0-9-]+$",
	},
	"a mistake behind a plugin's own reference": {
		`{"plugins":{"entries":{"webhooks":{"enabled":true,"config":{"routes":{"a":7}}}}}}`, "/plugins/entries/webhooks/config/routes/a",
		"plugins.entries.webhooks.config.routes.a must be an object",
	},
	"a mistake in Slack's settings": {
		`{"channels":{"slack":{"channels":{"C0123ABCD":{"requireMention":"hunter2"}}}}}`, "/channels/slack/channels/C0123ABCD/requireMention",
		"channels.slack.channels.C0123ABCD.requireMention must be true or false",
	},
	"an array": {`["hunter2"]`, "", "The Configuration must be a JSON object"},
}

func TestAdmitAcceptsOrdinaryConfigurations(t *testing.T) {
	for name, values := range admitted {
		t.Run(name, func(t *testing.T) {
			assert.NoError(t, openclawtest.Installed(t).Admit(t.Context(), json.RawMessage(values)))
		})
	}
}

func TestAdmitNamesTheKeyAndTheFixButNotTheValue(t *testing.T) {
	for name, test := range refused {
		t.Run(name, func(t *testing.T) {
			err := openclawtest.Installed(t).Admit(t.Context(), json.RawMessage(test.values))

			require.EqualError(t, err, test.message)
			assert.Equal(t, []fault.Detail{{Path: test.path, Code: fault.InvalidRequest, Message: test.message}}, fault.From(err).Details)
		})
	}
}

func TestAdmitListsTheFirstOfManyProblemsInOrder(t *testing.T) {
	var keys []string
	for i := range 50 {
		keys = append(keys, fmt.Sprintf(`"key%02d":1`, i))
	}

	err := openclawtest.Installed(t).Admit(t.Context(), json.RawMessage("{"+strings.Join(keys, ",")+"}"))

	require.Error(t, err)
	details := fault.From(err).Details
	require.Len(t, details, 20)
	assert.Equal(t, "/key00", details[0].Path)
	assert.Equal(t, "/key19", details[19].Path)
}

func TestNothingIsAdmittedOrLaunchedBeforeTheInstall(t *testing.T) {
	runtime := openclaw.New(&toolchain.Cache{Dir: t.TempDir()})

	_, launchErr := runtime.Launch(specFor(`{}`, compatible), placement)

	assert.False(t, runtime.Installed())
	assert.True(t, fault.Is(runtime.Admit(t.Context(), json.RawMessage(`{}`)), fault.DependencyUnavailable))
	assert.True(t, fault.Is(launchErr, fault.DependencyUnavailable))
}
