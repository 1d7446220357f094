package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/compute/local"
	"berth/internal/preset"
	"berth/internal/provider"
)

const usePreset = "Use Preset"

// chooser goes from the start step to the named Preset.
func (s site) chooser(author access.Actor, name string) form {
	s.t.Helper()
	tab := s.Browser(author).Open("/agents/new")
	link := tab.Find(fmt.Sprintf("a.start:has(strong:contains(%q))", name))
	require.Equal(s.t, 1, link.Length(), tab.Text("main"))
	return form{tab.Go(link.AttrOr("href", "")), s}
}

// use leads to the form, which is then set to deploy nothing.
func (f form) use() form {
	f.site.t.Helper()
	require.True(f.site.t, f.Press(usePreset).Has("#create"), f.Text("#problems"))
	if f.Has("#deploy-now") {
		f.Tick(deployNow, false)
	}
	return f
}

func TestTheStartStepOffersTheEmptyFormAndEachPreset(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Preset("<b>Ours", "{}")
	const starts = ".start:not(#start-import) strong"
	tab := s.Browser(s.Admin).Open("/agents").Follow("Create Agent")
	assert.Equal(t, []string{"Start without Preset", "<b>Ours", "Coding Agent", "No-key trial", "Standard Codex", "Standard OpenClaw"}, tab.Texts(starts))
	assert.Empty(t, tab.Follow("#start-empty").Value(agentName))

	tab = s.Browser(s.Holder(access.Namespace(s.Namespace), "read namespace", "create agent")).Open("/agents/new")
	assert.Equal(t, []string{"Start without Preset"}, tab.Texts(starts))
	assert.Equal(t, http.StatusForbidden, s.Browser(s.person(access.Viewer)).Open("/agents/new").Status)
	assert.Zero(t, s.Count("drafts"))
}

func TestGoingBackToAnotherPresetCarriesNoValuesAlong(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin).Open("/agents/new")
	codex, trial := tab.Find(".start:contains('Standard Codex')").AttrOr("href", ""), tab.Find(".start:contains('No-key')").AttrOr("href", "")

	tab.Go(codex).Fill("Name", "Wren").Sync("#agent-form")
	assert.Equal(t, "Wren", tab.Reload().Value("Name"))
	assert.Equal(t, "Trial", tab.Go(trial).Value("Name"))
}

func TestAVariablesValueEndsUpAsPlainData(t *testing.T) {
	t.Parallel()
	const typed = "\", \"admin\": true, \"x\": \"\\\n</textarea>{{ vars.other }}\n"
	s := newSite(t)
	s.Preset("Ours", `{
		variables: {note: {type: "string"}, other: {type: "string", default: "leaked"}},
		agent: {name: "Triage", initialWorkspaceFiles: {"SOUL.md": "Be {{ vars.note }} \\{{ vars.note }} ${NAME}"}},
		configuration: {values: {agents: {defaults: {model: "offline-echo/echo"}}, env: {vars: {NOTE: "{{ vars.note }}"}}}},
	}`)
	f := s.chooser(s.Admin, "Ours")
	f.Fill("Note", typed)
	created := f.use().create()

	assert.JSONEq(t, fmt.Sprintf(`{"agents": {"defaults": {"model": "offline-echo/echo"}}, "env": {"vars": {"NOTE": %q}}}`, typed), string(s.configurationOf(created).Values))
	assert.Equal(t, "Be "+typed+" {{ vars.note }} ${NAME}", s.waitingFile(created, "SOUL.md"))
}

func TestTheChooserAsksForEachRequiredValueAndTakesFalseZeroAndEmpty(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Preset("Ours", `{
		variables: {
			who: {type: "string"}, max_turns: {type: "number"}, loud: {type: "boolean"}, key: {type: "password"},
			tail: {type: "string", default: "!"}, quiet: {type: "boolean", default: false}, none: {type: "number", default: 0},
		},
		agent: {name: "{{ vars.who }}{{ vars.tail }}", harnessAuth: {method: "api_key", source: "{{ vars.key }}"}},
		configuration: {values: {all: ["{{ vars.max_turns }}", "{{ vars.loud }}", "{{ vars.tail }}", "{{ vars.quiet }}", "{{ vars.none }}"]}},
	}`)
	f := s.chooser(s.Admin, "Ours")
	f.Fill("Tail", "").Press(usePreset)
	assert.Equal(t, []string{"#variable-who", "#variable-max_turns", "#variable-loud", "#preset-secret"}, attributes(f.Find("#problems li a"), "href"))
	assert.Equal(t, "problems", f.focus())
	assert.Empty(t, f.Value("Tail"))

	f.Fill("Who", "Ada")
	assert.Empty(t, f.sync().Error("Who"))
	assert.NotEmpty(t, f.Error("Max turns"), "mending one problem leaves the others marked")

	f.Fill("Max turns", "few").Pick("#variable-loud-false")
	f.Fill("Secret name", "Ours").Fill("Value", apptest.Key).Press("Create Secret")
	assert.NotContains(t, f.HTML, apptest.Key)
	assert.Contains(t, f.Press(usePreset).Error("Max turns"), "Enter a number")

	f.Fill("Max turns", "0")
	assert.Equal(t, "Ada", f.use().Value(agentName))
	assert.JSONEq(t, `{"all": [0, false, "", false, 0]}`, f.Value(configJSON))
	assert.Equal(t, "Ours "+s.idIn("secrets"), f.chosen("#secret-options"))
	assert.False(t, f.Has("#keep-key[checked]"))
}

func TestAPresetsConfigurationArrivesUnchangedAndTheAgentKeepsNoLink(t *testing.T) {
	t.Parallel()
	const values = `{"models":{"providers":{"ours":{"models":[{"name":"Owl","id":"owl","cost":{"output":1.50,"input":1e-7},"contextWindow":128000}],` +
		`"baseUrl":"http://127.0.0.1:9/v1","api":"openai-completions"}}},"agents":{"defaults":{"model":"ours/owl"}}}`
	s := newSite(t)
	used := s.Preset("Ours", `{agent: {name: "Triage"}, configuration: {values: `+values+`}}`)
	f := s.chooser(s.Admin, "Ours").use()
	assert.Zero(t, s.holdings())

	_, err := s.Presets.Update(t.Context(), s.Admin, s.Namespace, used.ID, preset.Patch{ExpectedGeneration: 1, Template: new(json.RawMessage("{}"))})
	require.NoError(t, err)
	created := f.create()
	assert.Equal(t, values, string(s.configurationOf(created).Values)) //nolint:testifylint // Order and digits are the point.

	require.NoError(t, s.Presets.Delete(t.Context(), s.Admin, s.Namespace, used.ID))
	assert.Equal(t, s.Count("audit_events WHERE target_id = ?", used.ID), s.rowsWith(used.ID), "only the audit trail names it")
}

func TestAPresetSetsTheHarnessOrIsRefusedForContradictingItself(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Preset("Bare", `{agent: {name: "Triage", executionMode: "dedicated", harnessAuth: {method: "codex_pat"}}}`)
	f := s.chooser(s.Admin, "Bare").use()
	assert.Equal(t, "Service account token", f.chosen("#auth-method"))
	f.Fill("Token", apptest.Key).Choose("Model", gpt.Name)
	assert.Equal(t, compute.Dedicated, f.create().ExecutionMode)

	for name, settings := range map[string]string{"executionMode must be": `executionMode: "embedded"`, "cannot use the method": `harnessAuth: {method: "runtime"}`} {
		s.Preset(name, fmt.Sprintf(`{agent: {%s}, configuration: {values: %s}}`, settings, apptest.CodexValues(gpt.ID)))
		assert.Contains(t, s.chooser(s.Admin, name).Press(usePreset).Text("#problems"), name)
	}
}

func TestTheChooserTakesNoSecretThatItsAuthorMayNotUse(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	reads := m.watchReads()
	f := m.chooser(m.member, "Standard Codex")
	assert.Equal(t, []string{m.denied}, f.disabledIn("preset-secret"))
	assert.True(t, f.Has("#preset-secret-dialog-open[disabled]"))

	f.Fill("Name", "Triage")
	assert.Contains(t, f.forge("preset-secret", m.denied).Press(usePreset).Text("#preset-secret-notes"), "permission “operate”")
	assert.Empty(t, f.chosen("#preset-secret-options"))

	f.Pick("#preset-secret-" + m.shared)
	f.sync()
	m.unshare(m.shared)
	assert.Contains(t, f.Press(usePreset).Text("#preset-secret-notes"), "permission “operate”")
	reads.fail(deniedRead)
	assert.ElementsMatch(t, []string{m.shared, m.denied}, f.sync().disabledIn("preset-secret"))

	m.Preset("Bound", fmt.Sprintf(`{configuration: {values: {%s}, secretBindings: {GH: {source: {kind: "secret", namespaceId: %q, id: %q}}}}}`, needsToken, m.Namespace, m.denied))
	assert.Contains(t, m.chooser(m.member, "Bound").Press(usePreset).Text("#problems"), "permission “operate”")
}

func TestAnOperatorManagedPresetLocksTheFormAndNamesTheMissingSetting(t *testing.T) {
	t.Parallel()
	s := siteIn(t, "", local.Options{})
	s.Preset("Managed", fmt.Sprintf(`{agent: {name: "Triage", harnessAuth: {method: "runtime"}}, configuration: {values: %s}}`, apptest.Values()))
	f := s.chooser(s.Admin, "Managed").use()

	assert.Equal(t, []string{"Operator-managed"}, f.choices("#auth-method"))
	for _, input := range []string{"#auth-method-runtime", "#harness-openclaw", executionMode} {
		assert.True(t, f.Locked(input), input)
	}
	assert.True(t, f.Has("#create[disabled]"))
	assert.Contains(t, f.Text("#auth-method-notes"), "BERTH_OPERATOR_KEY_OPENAI")
	assert.NotContains(t, f.Text("#summary"), "Nothing is missing")
	assert.Contains(t, f.forge("auth-method", "api_key").forge("harness", "codex").Press("#enter").Text("#problems"), "The Preset fixes the Harness")
	assert.NotContains(t, f.HTML, useOpenClaw)
	assert.Zero(t, s.holdings())

	f = f.restart(local.Options{Offer: compute.Offer{OperatorKeys: map[provider.Kind]string{provider.OpenAI: apptest.Key}}})
	assert.Equal(t, &agent.HarnessAuth{Method: agent.MethodOperator}, f.create().HarnessAuth)
}
