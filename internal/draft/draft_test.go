package draft_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/provider"
	"berth/internal/workspace"
)

const (
	secretA = "sec_00000000-0000-4000-8000-00000000000a"
	secretB = "sec_00000000-0000-4000-8000-00000000000b"
	source  = "cs_00000000-0000-4000-8000-00000000000c"
	owl     = "acme/owl-3:8b-free"
	broken  = "{\n  a: 1\n  b: 2\n}"
)

var (
	gpt      = provider.OpenAI.Models()[0].ID
	otherGPT = provider.OpenAI.Models()[1].ID
	claude   = provider.Anthropic.Models()[0].ID
)

func after(t *testing.T, d draft.Draft, actions ...draft.Action) draft.Draft {
	t.Helper()
	d, err := draft.ApplyAll(d, actions...)
	require.NoError(t, err)
	return d
}

// withOpenAI is a form that is ready to submit, after any further actions.
func withOpenAI(t *testing.T, actions ...draft.Action) draft.Draft {
	t.Helper()
	d := after(t, draft.New(), draft.SetName{"Triage"}, draft.ChooseSecret{secretA}, draft.ChooseModel{gpt})
	return after(t, d, actions...)
}

// withEndpoint is the same for a Compatible provider.
func withEndpoint(t *testing.T, actions ...draft.Action) draft.Draft {
	t.Helper()
	d := withOpenAI(t, draft.ChooseProvider{provider.Compatible}, draft.SetBaseURL{"lab.test"}, draft.ChooseSecret{secretA}, draft.TypeModel{owl})
	return after(t, d, actions...)
}

func planOf(t *testing.T, d draft.Draft) draft.Plan {
	t.Helper()
	plan, err := d.Plan(false)
	require.NoError(t, err)
	return plan
}

func savedModel(t *testing.T, d draft.Draft) provider.Target {
	t.Helper()
	target, err := configuration.Model(planOf(t, d).Values)
	require.NoError(t, err)
	return target
}

// reopen is the form of the Agent that d would save.
func reopen(t *testing.T, d draft.Draft) draft.Draft {
	t.Helper()
	plan := planOf(t, d)
	return draft.Reopen(draft.Saved{Name: plan.Name, Values: plan.Values, Credential: plan.Credential, BrowserChat: d.BrowserChat})
}

func fieldsOf(err error) (fields []draft.Field) {
	if err != nil {
		for _, problem := range fault.From(err).Problems() {
			fields = append(fields, draft.Field(problem.Path))
		}
	}
	return fields
}

func jsonWithModel(ref string) draft.EditJSON {
	return draft.EditJSON{`{agents: {defaults: {model: "` + ref + `"}}}`}
}

func TestANewFormNeedsANameAKeyAndAModel(t *testing.T) {
	d := draft.New()

	assert.Equal(t, provider.OpenAI, d.Provider)
	assert.Equal(t, configuration.Starter(), d.JSON)
	assert.Equal(t, []draft.Field{draft.FieldName, draft.FieldKey, draft.FieldModel}, d.View(false).Missing)
	assert.Equal(t, []draft.Field{draft.FieldName, draft.FieldModel}, d.View(true).Missing)
	assert.Empty(t, withOpenAI(t).View(false).Missing)
}

func TestStartOverEmptiesTheForm(t *testing.T) {
	assert.Equal(t, draft.New(), withEndpoint(t, draft.EditFile{"SOUL.md", "x"}, draft.StartOver{}))
}

func TestADraftSurvivesStorage(t *testing.T) {
	d := withEndpoint(t,
		draft.EditJSON{`{a: "${K}"}`}, draft.BindSecret{"K", secretB}, draft.SetBaseURL{"other.test"},
		draft.StoreModels{"https://other.test/v1", []provider.Model{{ID: owl}}}, draft.SetFallbacks{"a"}, draft.ResetTemplate{})
	stored, err := json.Marshal(d)
	require.NoError(t, err)

	var loaded draft.Draft
	require.NoError(t, json.Unmarshal(stored, &loaded))
	assert.Equal(t, d, loaded)
}

func TestReopenFillsTheFormAndSavesTheSame(t *testing.T) {
	const values = `{"n":9007199254740993,"id":"1190000000000000123","a":"${USED}",` +
		`"agents":{"defaults":{"model":{"primary":"lab/` + owl + `","fallbacks":["lab/b","lab/b","openai/c"]}}},` +
		`"models":{"providers":{"lab":{"baseUrl":"https://lab.test/v1/"}}}}`
	bindings := map[string]string{"USED": secretB, "FOR_TOOLS": secretB}

	key := draft.Credential{Method: draft.APIKey, SecretID: secretA}
	d := draft.Reopen(draft.Saved{Name: "Triage", Values: []byte(values), Bindings: bindings, Credential: key, Files: workspace.Files{"SOUL.md": ""}})

	assert.Equal(t, provider.Compatible, d.Provider)
	assert.Equal(t, owl, d.Value(draft.FieldManualModel))
	assert.Equal(t, "https://lab.test/v1/", d.Value(draft.FieldBaseURL))
	assert.Contains(t, d.JSON, "\n  \"n\": 9007199254740993,\n")
	plan := planOf(t, d)
	assert.Equal(t, values, string(plan.Values)) //nolint:testifylint // JSONEq ignores order and rounds numbers
	assert.Equal(t, bindings, plan.Bindings)
	assert.Equal(t, key, plan.Credential)
	assert.Empty(t, plan.Files["SOUL.md"])

	assert.NotContains(t, planOf(t, after(t, d, draft.BindSecret{"FOR_TOOLS", ""})).Bindings, "FOR_TOOLS")
	assert.Equal(t, draft.NoKey, draft.Reopen(draft.Saved{Values: []byte(values), Credential: draft.Credential{Method: draft.NoKey}}).Method)
}
