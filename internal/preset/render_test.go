package preset_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/plugin"
	"berth/internal/preset"
	"berth/internal/workspace"
)

type inputs = map[string]string

func render(t *testing.T, template string, typed inputs) (preset.Rendered, error) {
	t.Helper()
	parsed, err := preset.ParseTemplate(template)
	require.NoError(t, err)
	return parsed.Render(typed)
}

func withValues(variables, values string) string {
	return `{variables: {` + variables + `}, configuration: {values: ` + values + `}}`
}

const (
	required = `s: {type: "string"}, n: {type: "number"}, b: {type: "boolean"}`
	text     = `s: {type: "string"}, other: {type: "string", default: "other"}`
	eachOnce = `{s: "{{ vars.s }}", n: "{{vars.n}}", b: ["{{  vars.b  }}"]}`
)

func TestRenderingGivesExactlyTheseValues(t *testing.T) {
	t.Parallel()
	const (
		empty = `s: {type: "string", default: ""}, n: {type: "number", default: 0}, b: {type: "boolean", default: false}`
		full  = `s: {type: "string", default: "a"}, n: {type: "number", default: 1.50}, b: {type: "boolean", default: true}`
	)
	for name, c := range map[string]struct {
		variables, values string
		typed             inputs
		want              string
	}{
		"a token alone keeps its type":        {required, eachOnce, inputs{"s": "7", "n": "7", "b": "true"}, `{"s":"7","n":7,"b":[true]}`},
		"a missing input takes the default":   {full, eachOnce, nil, `{"s":"a","n":1.50,"b":[true]}`},
		"empty values are real defaults":      {empty, eachOnce, nil, `{"s":"","n":0,"b":[false]}`},
		"empty values override a default":     {full, eachOnce, inputs{"s": "", "n": "0", "b": "false"}, `{"s":"","n":0,"b":[false]}`},
		"empty values satisfy a required one": {required, eachOnce, inputs{"s": "", "n": "0", "b": "false"}, `{"s":"","n":0,"b":[false]}`},
		"ordinary spellings work":             {required, eachOnce, inputs{"s": "a\r\nb", "n": " +.5 ", "b": " True"}, `{"s":"a\nb","n":0.5,"b":[true]}`},
		"a typed number keeps every digit":    {required, `{n: "{{ vars.n }}"}`, inputs{"s": "", "n": "9007199254740993", "b": "true"}, `{"n":9007199254740993}`},
		"order and digits are untouched": {
			``, `{z: 9007199254740993, m: "1190000000000000123", a: [1.10, null, {}]}`, nil,
			`{"z":9007199254740993,"m":"1190000000000000123","a":[1.10,null,{}]}`,
		},
		"text and keys take strings": {text, `{"x/{{ vars.s }}": "{{ vars.s }}{{ vars.other }}!"}`, inputs{"s": "a"}, `{"x/a":"aother!"}`},
		"quotes and line ends stay data": {
			text, `{a: "<{{ vars.s }}>", b: "{{ vars.s }}"}`,
			inputs{"s": "\",\n\"c\":\"$1\\"},
			`{"a":"<\",\n\"c\":\"$1\\>","b":"\",\n\"c\":\"$1\\"}`,
		},
		"a token in a value stays data": {
			text, `{a: "{{ vars.s }}", "{{ vars.s }}": "-{{ vars.s }}"}`,
			inputs{"s": "{{ vars.other }}"},
			`{"a":"{{ vars.other }}","{{ vars.other }}":"-{{ vars.other }}"}`,
		},
		"a token in a default stays data": {`s: {type: "string", default: "{{ vars.s }}"}`, `{a: "-{{ vars.s }}"}`, nil, `{"a":"-{{ vars.s }}"}`},
		"a backslash escapes a token":     {``, `{a: "\\{{ vars.unknown }}", b: "x \\{{vars.y}} z"}`, nil, `{"a":"{{ vars.unknown }}","b":"x {{vars.y}} z"}`},
		"two backslashes are one":         {text, `{a: "D:\\data\\\\{{ vars.s }}"}`, inputs{"s": "x"}, `{"a":"D:\\data\\x"}`},
		"other braces stay as they are":   {text, `{a: "${NAME}", b: "{{Body}} ${NAME} {{ vars.s }}"}`, inputs{"s": "x"}, `{"a":"${NAME}","b":"{{Body}} ${NAME} x"}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rendered, err := render(t, withValues(c.variables, c.values), c.typed)
			require.NoError(t, err)
			assert.Equal(t, c.want, string(rendered.Values))
		})
	}
}

func TestEveryBadInputIsRefusedAtItsVariable(t *testing.T) {
	t.Parallel()
	for _, typed := range []inputs{
		nil,
		{"s": strings.Repeat("a", 64<<10+1), "n": "", "b": ""},
		{"s": "\xff", "n": "1e400", "b": "1"},
		{"n": `1, "admin": true`, "b": `"true"`},
	} {
		_, err := render(t, withValues(required, eachOnce), typed)
		faulttest.Require(t, err, fault.InvalidRequest, "/variables/s", "/variables/n", "/variables/b")
	}
}

func TestAValueCannotReplaceAnotherKey(t *testing.T) {
	t.Parallel()
	_, err := render(t, withValues(text, `{fixed: 1, "{{ vars.s }}": 2}`), inputs{"s": "fixed"})
	faulttest.Require(t, err, fault.InvalidRequest, "/configuration/values/fixed")
}

func TestASmallTemplateCannotRenderAHugeOne(t *testing.T) {
	t.Parallel()
	_, err := render(t, withValues(text, `{a: "`+strings.Repeat("{{ vars.s }}", 2000)+`"}`), inputs{"s": strings.Repeat("a", 64<<10)})
	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, "/variables/s"), "2 MiB")
}

func TestATemplateSetsEveryPartOfTheForm(t *testing.T) {
	t.Parallel()
	rendered, err := render(t, `{
		variables: {who: {type: "string"}, on: {type: "boolean"}, secret: {type: "string"}},
		agent: {
			name: "{{ vars.who }} bot", executionMode: "embedded", nativeAdmin: "{{ vars.on }}",
			harnessAuth: {method: "api_key", source: {kind: "secret", namespaceId: "ns_1", id: "{{ vars.secret }}"}},
			plugins: {notes: {enabled: "{{ vars.on }}", tools: {erase: {enabled: false}}}},
			initialWorkspaceFiles: {"IDENTITY.md": "I am {{ vars.who }}", "USER.md": ""},
		},
		configuration: {kind: "agent", values: {}, secretBindings: {TOKEN: {source: {kind: "secret", namespaceId: "ns_1", id: "sec_2"}}}},
	}`, inputs{"who": "Помощник", "on": "true", "secret": "sec_1"})

	require.NoError(t, err)
	assert.Equal(t, preset.Rendered{
		Name: "Помощник bot", Values: json.RawMessage("{}"), SecretBindings: configuration.BindSecrets("ns_1", map[string]string{"TOKEN": "sec_2"}),
		Options: agent.Options{
			HarnessAuth: apptest.KeyFrom("ns_1", "sec_1"), ExecutionMode: compute.Embedded, NativeAdmin: true,
			Plugins:      plugin.Selections{"notes": {Enabled: true, Tools: map[string]plugin.Policy{"erase": {Enabled: new(false)}}}},
			InitialFiles: workspace.Files{"IDENTITY.md": "I am Помощник", "USER.md": ""},
		},
	}, rendered)
}

func TestAPasswordRendersAsItsMethodAlone(t *testing.T) {
	t.Parallel()
	for _, method := range []agent.Method{agent.MethodSource, agent.MethodAPIKey, agent.MethodAccessToken} {
		rendered, err := render(t, `{variables: {key: {type: "password"}}, agent: {harnessAuth: {method: "`+string(method)+`", source: "{{ vars.key }}"}}}`,
			inputs{"key": "sk-sent-by-mistake"})
		require.NoError(t, err)
		assert.Equal(t, preset.Rendered{PasswordVariable: "key", Options: agent.Options{HarnessAuth: &agent.HarnessAuth{Method: method}}}, rendered)
	}
}
