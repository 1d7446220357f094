package draft_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/plugin"
	"berth/internal/provider"
	"berth/internal/workspace"
)

func TestAPlanHoldsWhatTheWritesNeed(t *testing.T) {
	d := withOpenAI(t,
		draft.SetName{" 翻译助手 "}, draft.EditFile{"USER.md", ""},
		draft.EditJSON{"{n: 9007199254740993, // big\n id: '1190000000000000123', agents: {defaults: {model: 'openai/m',},}}"})
	files := workspace.Defaults()
	files["USER.md"] = ""

	assert.Equal(t, draft.Plan{
		Draft:      d,
		Name:       "翻译助手",
		Credential: draft.Credential{Method: draft.APIKey, SecretID: secretA, Register: true},
		Values:     []byte(`{"n":9007199254740993,"id":"1190000000000000123","agents":{"defaults":{"model":"openai/m"}}}`),
		Bindings:   map[string]string{},
		Plugins:    plugin.Selections{},
		Files:      files,
		DefaultsID: workspace.DefaultsID(),
	}, planOf(t, d))
}

func TestEveryProblemIsListedInThePagesOrder(t *testing.T) {
	d := after(t, draft.New(),
		draft.ChooseProvider{provider.Compatible}, draft.EditJSON{`{token: "t", a: "${K}"}`}, draft.EditFile{"SOUL.md", "\x00"})

	plan, err := d.Plan(false)

	assert.Equal(t, []draft.Field{
		draft.FieldName, draft.FieldBaseURL, draft.FieldKey, draft.FieldManualModel, draft.FieldJSON, "binding-K", "file-soul",
	}, fieldsOf(err))
	require.EqualError(t, err, "Enter an Agent name")
	assert.NotEmpty(t, plan.Values)
	assert.Len(t, plan.Files, 4)
}

func TestOneMistakeIsOneProblem(t *testing.T) {
	for says, tc := range map[string]struct {
		action draft.Action
		field  draft.Field
	}{
		"200 characters": {draft.SetName{strings.Repeat("é", 201)}, draft.FieldName},
		"Choose the":     {draft.ChooseSecret{""}, draft.FieldSecret},
		"Choose a model": {draft.ChooseModel{""}, draft.FieldModel},
		"nearer zero":    {draft.EditJSON{`{a: 1e400}`}, draft.FieldJSON},
		"AGENTS.md":      {draft.EditFile{"AGENTS.md", strings.Repeat("x", workspace.MaxFileSize+1)}, "file-agents"},
		"or remove it":   {draft.EditJSON{`{agents: {defaults: {model: "openai/m", models: {"openai/m": {agentRuntime: {id: "pi"}}}}}}`}, draft.FieldJSON},
	} {
		_, err := withOpenAI(t, tc.action).Plan(false)

		require.ErrorContains(t, err, says)
		assert.Equal(t, []draft.Field{tc.field}, fieldsOf(err))
	}
}

func TestFileLimitsCountLFLineEnds(t *testing.T) {
	d := withOpenAI(t, draft.EditFile{"USER.md", strings.Repeat("\r\n", workspace.MaxFileSize)})
	assert.Len(t, planOf(t, d).Files["USER.md"], workspace.MaxFileSize)
}

func TestTheJSONMustNameTheFormsModel(t *testing.T) {
	d := withOpenAI(t,
		draft.EditJSON{`{agents: {defaults: {model: "openai/m"}}, models: {providers: {openai: {models: 1}}}}`},
		draft.ResetTemplate{}, draft.ChooseModel{gpt}, draft.UndoReset{})

	_, err := d.Plan(false)

	require.ErrorContains(t, err, "must be openai/"+gpt)
	assert.Equal(t, []draft.Field{draft.FieldJSON}, fieldsOf(err))
}

func TestAPIPathsMapToFields(t *testing.T) {
	for pointer, want := range map[string]draft.Field{
		"/name":                                  draft.FieldName,
		"/values":                                draft.FieldJSON,
		"/configuration/values/name":             draft.FieldJSON,
		"/configuration/secretBindings":          draft.FieldJSON,
		"/configuration/secretBindings/K/source": "binding-K",
		"/secretBindings/K":                      "binding-K",
		"/harnessAuth":                           draft.FieldSecret,
		"/harnessAuth/source/id":                 draft.FieldSecret,
		"/harnessAuth/method":                    draft.FieldMethod,
		"/initialWorkspaceFiles/IDENTITY.md":     "file-identity",
		"/initialWorkspaceFiles/other":           "",
		"/executionMode":                         draft.FieldMode,
		"/nativeAdmin":                           draft.FieldBrowserChat,
		"/configurationId":                       "",
		"":                                       "",
	} {
		assert.Equal(t, want, draft.FieldAt(pointer), pointer)
	}
}

func TestPlacedProblemsLandOnTheShowingInput(t *testing.T) {
	taken := fault.At(fault.ResourceConflict, "/name", "Taken")

	err := draft.New().Place(fault.Join(taken, fault.Invalid("/harnessAuth/source", "No"), fault.Invalid("/other", "No"), taken))

	assert.Equal(t, []draft.Field{draft.FieldName, draft.FieldKey, ""}, fieldsOf(err))
	assert.True(t, fault.Is(err, fault.ResourceConflict))
}
