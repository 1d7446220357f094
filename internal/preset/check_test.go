package preset_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/preset"
)

func TestSavingRefusesEachFlawAtItsPath(t *testing.T) {
	t.Parallel()
	const (
		key      = "sk-live-0123456789"
		password = `variables: {key: {type: "password"}}`
		foreign  = `{kind: "secret", namespaceId: "ns_other", id: "sec_1"}`
		choice   = "/agent/repositoryAccess/repositories/"
		values   = "/configuration/values"
	)
	b := newBerth(t)
	own := `{source: {kind: "secret", namespaceId: "` + b.Namespace + `", id: "sec_1"}}`
	many := func(n int, member string) (members string) {
		for i := range n {
			members += fmt.Sprintf("V%d: %s,", i, member)
		}
		return members
	}
	for name, c := range map[string]struct{ template, path, says string }{
		"broken JSON":            {"{\n  agent: }", "", "line 2"},
		"not an object":          {`[]`, "", "must be an object"},
		"a key twice":            {`{agent: {}, agent: {}}`, "/agent", "more than once"},
		"an unknown part":        {`{agents: {}}`, "/agents", "has no agents"},
		"an unknown setting":     {`{agent: {plugins: {a: {Enabled: true}}}}`, "/agent/plugins/a/Enabled", "agent.plugins.a.Enabled"},
		"a setting's wrong type": {`{variables: {s: {type: "string"}}, agent: {nativeAdmin: "{{ vars.s }}"}}`, "/agent/nativeAdmin", "true or false"},
		"a reference as a list":  {`{agent: {harnessAuth: {method: "api_key", source: []}}}`, "/agent/harnessAuth/source", "an object"},
		"an unknown method":      {`{agent: {harnessAuth: {method: "key"}}}`, "/agent/harnessAuth/method", `"api_key"`},
		"an unknown mode":        {`{agent: {executionMode: "shared"}}`, "/agent/executionMode", `"embedded"`},
		"an unknown kind":        {`{configuration: {kind: "tool"}}`, "/configuration/kind", `"agent"`},
		"an unknown profile":     {`{agent: {repositoryAccess: {repositories: [{repositoryRef: "a", profile: "write"}]}}}`, choice + "0/profile", "git-write"},
		"a nameless repository":  {`{agent: {repositoryAccess: {repositories: [{}]}}}`, choice + "0/repositoryRef", "Repository name"},
		"a repository twice":     {`{agent: {repositoryAccess: {repositories: [{repositoryRef: "a"}, {repositoryRef: "A"}]}}}`, choice + "1/repositoryRef", "twice"},
		"values as a list":       {withValues(``, `[]`), values, "an object"},

		"variables as a list":      {`{variables: []}`, "/variables", "an object"},
		"a variable's name":        {`{variables: {"a/b": {type: "string"}}}`, "/variables/a~1b", "letters, digits"},
		"a variable's type":        {`{variables: {a: {type: "text"}}}`, "/variables/a/type", `"string"`},
		"a default's type":         {`{variables: {a: {type: "number", default: "1"}}}`, "/variables/a/default", "a number"},
		"a null default":           {`{variables: {a: {type: "string", default: null}}}`, "/variables/a/default", "a string"},
		"an unknown variable":      {withValues(text, `{a: ["{{ vars.nope }}"]}`), values + "/a/0", `"nope"`},
		"an unknown one in a key":  {withValues(text, `{"x{{ vars.nope }}": 1}`), values + "/x{{ vars.nope }}", `"nope"`},
		"a number inside text":     {withValues(required, `{a: "port {{ vars.n }}"}`), values + "/a", "the whole value"},
		"a boolean as a key":       {withValues(required, `{"{{ vars.b }}": 1}`), values + "/{{ vars.b }}", "as text"},
		"a password elsewhere":     {`{` + password + `, agent: {name: "{{ vars.key }}"}}`, "/agent/name", "agent.harnessAuth.source"},
		"a password inside text":   {`{` + password + `, agent: {harnessAuth: {method: "api_key", source: "x{{ vars.key }}"}}}`, "/agent/harnessAuth/source", "the whole of"},
		"a password never used":    {`{` + password + `}`, "/variables/key", "model credential"},
		"a password for runtime":   {`{` + password + `, agent: {harnessAuth: {method: "runtime", source: "{{ vars.key }}"}}}`, "/agent/harnessAuth/source", "Remove"},
		"a password and a source":  {`{` + password + `, agent: {harnessAuth: {method: "credential_source", source: "{{ vars.key }}", sourceId: "cs_1"}}}`, "/agent/harnessAuth/sourceId", "Remove"},
		"a password's default":     {`{variables: {key: {type: "password", default: "` + key + `"}}}`, "/variables/key/default", "no default"},
		"a literal model key":      {`{agent: {harnessAuth: {method: "api_key", source: "` + key + `"}}}`, "/agent/harnessAuth/source", "password variable"},
		"a literal credential":     {withValues(``, `{channels: {slack: {botToken: "`+key+`"}}}`), values + "/channels/slack/botToken", "holds a credential"},
		"a credential by default":  {withValues(`s: {type: "string", default: "`+key+`"}`, `{a: {apiKey: "{{ vars.s }}"}}`), values + "/a/apiKey", "holds a credential"},
		"a credential as a string": {withValues(text, `{a: {apiKey: "{{ vars.s }}"}}`), values + "/a/apiKey", "holds a credential"},
		"a foreign model key":      {`{agent: {harnessAuth: {method: "api_key", source: ` + foreign + `}}}`, "/agent/harnessAuth/source/namespaceId", "another Namespace"},
		"a foreign binding":        {`{configuration: {secretBindings: {A: {source: ` + foreign + `}}}}`, "/configuration/secretBindings/A/source/namespaceId", "secretBindings.A"},
		"a reserved binding":       {`{configuration: {secretBindings: {PATH: ` + own + `}}}`, "/configuration/secretBindings/PATH", "reserved"},

		"too many variables":    {`{variables: {` + many(65, `{type: "string"}`) + `}}`, "/variables", "64"},
		"too many bindings":     {`{configuration: {secretBindings: {` + many(65, own) + `}}}`, "/configuration/secretBindings", "64"},
		"a long description":    {`{variables: {a: {type: "string", description: "` + strings.Repeat("é", 501) + `"}}}`, "/variables/a/description", "500"},
		"a long default":        {`{variables: {a: {type: "string", default: "` + strings.Repeat("a", 64<<10+1) + `"}}}`, "/variables/a/default", "64 KiB"},
		"a long Agent name":     {`{agent: {name: "` + strings.Repeat("a", 201) + `"}}`, "/agent/name", "200"},
		"a large file":          {`{agent: {initialWorkspaceFiles: {"SOUL.md": "` + strings.Repeat("a", 64<<10+1) + `"}}}`, "/agent/initialWorkspaceFiles/SOUL.md", "64 KiB"},
		"a large Configuration": {withValues(``, `{a: "`+strings.Repeat("a", 1<<20)+`"}`), values, "1 MiB"},
		"a large template":      {withValues(``, `{a: "`+strings.Repeat("a", 2<<20)+`"}`), "", "2 MiB"},
		"a deep Configuration":  {withValues(``, strings.Repeat("{a:", 25)+"1"+strings.Repeat("}", 25)), values + strings.Repeat("/a", 24), "24"},
		"an infinite number":    {withValues(``, `{a: 1e400}`), values + "/a", "nearer zero"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := b.Presets.Create(t.Context(), b.Admin, b.Namespace, preset.Input{Name: name, Template: json.RawMessage(c.template)})
			message := faulttest.Require(t, err, fault.InvalidRequest, "/template"+c.path)
			assert.Contains(t, strings.ToLower(message), strings.ToLower(c.says))
			assert.NotContains(t, fmt.Sprint(fault.From(err).Problems()), key)
		})
	}
}

func TestSavingReportsProblemsTogether(t *testing.T) {
	t.Parallel()
	b := newBerth(t)
	_, err := b.Presets.Create(t.Context(), b.Admin, b.Namespace, preset.Input{
		Description: strings.Repeat("a", 501), Template: json.RawMessage(`{agent: {name: "{{ vars.a }}"}, configuration: {values: {b: "{{ vars.b }}"}}}`),
	})
	faulttest.Require(t, err, fault.InvalidRequest, "/name", "/description", "/template/agent/name", "/template/configuration/values/b")
}

func TestAReferenceMayBeLeftForTheFormToBind(t *testing.T) {
	t.Parallel()
	saved := newBerth(t).Preset("Slack", withValues(``, `{channels: {slack: {botToken: "${SLACK_BOT_TOKEN}"}}}`))
	assert.Contains(t, string(saved.Template.Configuration), "${SLACK_BOT_TOKEN}")
}
