package configuration_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/fault"
)

func problemPaths(err error) (paths []string) {
	if err != nil {
		for _, problem := range fault.From(err).Problems() {
			paths = append(paths, problem.Path)
		}
	}
	return paths
}

func document(t *testing.T, text string) configuration.Document {
	t.Helper()
	doc, err := configuration.ParseDocument(text)
	require.NoError(t, err)
	return doc
}

func nested(levels int) string {
	return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels)
}

func ofSize(size int) string { return `{"a":"` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}` }

func TestCheckAccepts(t *testing.T) {
	for name, text := range map[string]string{
		"the starter":            configuration.Starter(),
		"no model":               `{}`,
		"the deepest nesting":    nested(configuration.MaxDepth),
		"the largest size":       ofSize(configuration.SizeLimit - 1),
		"bound references":       `{a: "Bearer ${BOUND}", token: {source: "env", provider: "default", id: "BOUND"}, apiKey: "$BOUND"}`,
		"text like a reference":  `{a: "$${ESCAPED} $$${TOO} ${lower} ${} $BARE ${OPEN"}`,
		"an empty slot":          `{gateway: {auth: {mode: "token", token: " "}}}`,
		"harmless names":         `{env: {MAX_TOKENS: "5", TOKEN_FILE: "/x", PUBLIC_KEY: "k"}, headers: {"X-Title": "t"}, key: "k"}`,
		"another kind of source": `{a: {source: "file", id: "x", title: "y"}}`,
		"the model's key":        `{agents: {defaults: {model: "lab/m"}}, models: {providers: {lab: {apiKey: "${AGENT_MODEL_KEY}"}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			assert.NoError(t, configuration.Check(document(t, text).JSON(), []string{"BOUND", "lower_case"}))
		})
	}
}

func TestCheckRefusesByPath(t *testing.T) {
	for name, tc := range map[string]struct{ values, path, says string }{
		"nothing":             {``, "", "ends too soon"},
		"an array":            {`[]`, "", "must be an object"},
		"null":                {`null`, "", "must be an object"},
		"JSON5":               {`{a: 1}`, "", "strict JSON"},
		"a mebibyte":          {ofSize(configuration.SizeLimit), "", "1 MiB"},
		"far more":            {ofSize(5 << 20), "", "1 MiB"},
		"too deep":            {nested(30), strings.Repeat("/a", 24), "24 levels"},
		"overflow":            {`{"a":[{"b":1e400}]}`, "/a/0/b", "nearer zero"},
		"a repeated key":      {`{"a":1,"a":2}`, "/a", "more than once"},
		"an include":          {`{"a":{"$include":"./x"}}`, "/a/$include", "Paste"},
		"a file secret":       {`{"token":{"source":"file","provider":"f","id":"/k"}}`, "/token", "bind a Secret"},
		"a command secret":    {`{"token":{"source":"exec","id":"k"}}`, "/token", "bind a Secret"},
		"another provider":    {`{"token":{"source":"env","provider":"p","id":"K"}}`, "/token", `"default"`},
		"an unbound object":   {`{"token":{"source":"env","id":"K"}}`, "/token", "K, which has no Secret"},
		"an unbound template": {`{"a":["x ${K} y"]}`, "/a/0", "K, which has no Secret"},
		"unbound shorthand":   {`{"token":"$K"}`, "/token", "K, which has no Secret"},
		"a reserved variable": {`{"a":"${OPENCLAW_GATEWAY_TOKEN}"}`, "/a", "reserved"},
		"the model's key elsewhere": {
			`{"agents":{"defaults":{"model":"lab/m"}},"models":{"providers":{"other":{"apiKey":"${AGENT_MODEL_KEY}"}}}}`,
			"/models/providers/other/apiKey", "primary model",
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := configuration.Check([]byte(tc.values), nil)
			require.ErrorContains(t, err, tc.says)
			assert.Equal(t, []string{"/values" + tc.path}, problemPaths(err))
		})
	}
}

func TestCredentialsAreRefusedAndNeverEchoed(t *testing.T) {
	for _, slot := range []string{
		"models/providers/openai/apiKey", "models/providers/x/headers/Authorization", "models/providers/x/request/auth/value",
		"models/providers/x/request/tls/key", "gateway/auth/password", "hooks/token", "channels/slack/accounts/work/botToken",
		"channels/googlechat/serviceAccount/private_key", "plugins/entries/brave/config/webSearch/apiKey",
		"mcp/servers/notes/headers/X-Api-Key", "mcp/servers/notes/env/GITHUB_TOKEN", "env/vars/OPENROUTER_API_KEY",
	} {
		for _, value := range []string{`"sk-demo-41"`, `{"source":"env","id":"sk-demo-41"}`} {
			keys := strings.Split(slot, "/")
			values := `{"` + strings.Join(keys, `":{"`) + `":` + value + strings.Repeat("}", len(keys))

			err := configuration.Check([]byte(values), nil)

			require.Equal(t, []string{"/values/" + slot}, problemPaths(err))
			assert.NotContains(t, fmt.Sprint(fault.From(err).Details), "sk-demo")
		}
	}
}

func TestCheckListsEveryProblemAtOnce(t *testing.T) {
	err := configuration.Check([]byte(`{"n":1e999,"$include":"x","token":"t","a":"${K}"}`), []string{"PATH"})
	assert.Equal(t, []string{"/values/n", "/values/$include", "/values/token", "/values/a", "/secretBindings/PATH"}, problemPaths(err))
}

func TestBindingNamesMustBePlainAndUnreserved(t *testing.T) {
	for _, name := range []string{
		"", "1A", "A-B", "A=B", "A\n", strings.Repeat("A", 129), "PATH", "home", "https_proxy", "TMPDIR", "Agent_Model_Key",
		"LD_PRELOAD", "NODE_OPTIONS", "npm_config_registry", "OPENCLAW_X", "codex_home", "BERTH_URL",
	} {
		assert.Equal(t, []string{"/secretBindings/" + name}, problemPaths(configuration.Check([]byte(`{}`), []string{name})))
	}
}

func TestBindingsAreLimitedInNumber(t *testing.T) {
	var names []string
	for i := range configuration.MaxBindings + 1 {
		names = append(names, fmt.Sprint("K", i))
	}
	require.NoError(t, configuration.Check([]byte(`{}`), names[1:]))
	assert.Equal(t, []string{"/secretBindings"}, problemPaths(configuration.Check([]byte(`{}`), names)))
}

func TestAMovedCredentialGetsANameThatCanBeBound(t *testing.T) {
	for text, want := range map[string]string{
		`{channels: {slack: {botToken: "x"}}}`:                                "SLACK_BOT_TOKEN",
		`{mcp: {servers: {"@acme/notes.v2": {headers: {"X-Api-Key": "x"}}}}}`: "ACME_NOTES_V2_X_API_KEY",
		`{env: {vars: {GITHUB_TOKEN: "x"}}}`:                                  "GITHUB_TOKEN",
		`{env: {NODE_AUTH_TOKEN: "x"}}`:                                       "SECRET_NODE_AUTH_TOKEN",
		`{skills: {entries: {"1pass": {apiKey: "x"}}}}`:                       "SECRET_1PASS_API_KEY",
		`{hooks: {token: "x"}, a: "${HOOKS_TOKEN}"}`:                          "HOOKS_TOKEN_3",
	} {
		doc := document(t, text)
		moved, name, err := doc.WithReference(doc.Survey().Literals[0], []string{"HOOKS_TOKEN_2"})

		require.NoError(t, err)
		assert.Equal(t, want, name)
		assert.Equal(t, strings.Replace(text, `"x"`, `"${`+want+`}"`, 1), moved.Text())
		assert.NoError(t, configuration.Check(moved.JSON(), []string{name, "HOOKS_TOKEN"}))
	}
}
