package draft_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"

	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/harness"
	"berth/internal/provider"
)

// The oracle reads with hujson, which shares no code with the form, so these
// documents keep to what both understand: JSON with comments and last commas.
var documents = []string{
	`{}`,
	configuration.Starter(),
	`{"z":9007199254740993,"agents":{"defaults":{"model":"openai/a","n":1.10}},"a":"1190000000000000123"}`,
	`// top
{
	"z": [1.10, 1E2, /* inside */ "\u00e9"], // after z
	// above models
	"models": {"providers": {
		"lab": {"baseUrl": "https://lab.test/v1", /* lab */ "maxTokens": 4096.0, "models": [{"id": "a"}, {"id": "b"},],},
		"openai": {"models": [], "timeoutSeconds": 30} // openai
	}},
	"agents": {
		"defaults": {
			// above model
			"model": {"primary": "lab/a", "fallbacks": ["openai/a", "lab/b"]}, // after model
			"models": {"lab/a": {"params": {"seed": 9007199254740993}}, "lab/b": {}},
			"imageModel": "lab/b", // stays
		},
	},
}`,
	`{"models": { /* empty */ }, "agents": {"defaults": { // open
	}}}`,
	`{"models": {"providers": {"anthropic": {"models": "odd"}, "custom": {"api": "openai-responses"}}}}`,
	`{"agents": 7}`,
	`{"plugins": {"allow": ["slack"], "entries": {"slack": {"n": 1.10}}, /* stays */ "enabled": true}}`,
	`{"plugins": {"allow": "odd"}, "agents": {"defaults": {"model": "openai/a", "models": {"openai/a": {"agentRuntime": {"id": "codex"}}}}}}`,
	`{"plugins": { // mine
		"allow": ["codex"], "entries": { /* none else */ "codex": {"enabled": true}}}}`,
	broken,
}

var (
	formsOwn  = regexp.MustCompile(`^ agents defaults models?$|^ models providers \S+ (models|baseUrl|api)$|^ plugins (allow|entries codex)$`)
	leadsToIt = regexp.MustCompile(`^( agents( defaults)?| models( providers( \S+)?)?| plugins( entries)?)?$`)
	comment   = regexp.MustCompile(`//.*|/\*.*?\*/`)
)

// outline lists, in order and as spelled, every key, value and comment outside
// the places that the form writes to.
func outline(text string) []string {
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		return []string{text}
	}
	return appendOutline(nil, "", root)
}

func appendOutline(lines []string, path string, v hujson.Value) []string {
	lines = appendComments(lines, v.BeforeExtra)
	object, isObject := v.Value.(*hujson.Object)
	switch {
	case formsOwn.MatchString(path):
	case isObject && leadsToIt.MatchString(path):
		for _, member := range object.Members {
			lines = appendComments(lines, member.Name.BeforeExtra, member.Name.AfterExtra)
			lines = appendOutline(lines, path+" "+member.Name.Value.(hujson.Literal).String(), member.Value)
		}
		lines = appendComments(lines, object.AfterExtra)
	default:
		lines = append(lines, path+" = "+hujson.Value{Value: v.Value}.String())
	}
	return appendComments(lines, v.AfterExtra)
}

func appendComments(lines []string, extras ...hujson.Extra) []string {
	for _, extra := range extras {
		lines = append(lines, comment.FindAllString(string(extra), -1)...)
	}
	return lines
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// typing is the text that an action puts in a field, if it puts any.
type typing struct {
	field draft.Field
	text  string
}

func randomAction(r *rand.Rand) (draft.Action, typing) {
	var (
		model     = pick(r, "a", "b", " "+owl, "", "x\u200b", gpt)
		url       = pick(r, "lab.test", "http://localhost:1/v1/", "", "ftp://x")
		fallbacks = pick(r, "", "a", "b, a\nc", owl+",", "x\u200b")
		text      = pick(r, documents...)
	)
	switch r.IntN(12) {
	case 0:
		return draft.EditJSON{text}, typing{draft.FieldJSON, text}
	case 1:
		return draft.TypeModel{model}, typing{draft.FieldManualModel, model}
	case 2:
		return draft.SetBaseURL{url}, typing{draft.FieldBaseURL, url}
	case 3:
		return draft.SetFallbacks{fallbacks}, typing{draft.FieldFallbacks, fallbacks}
	case 4:
		return draft.ChooseProvider{pick(r, provider.Kinds()...)}, typing{}
	case 5:
		return draft.ChooseHarness{pick(r, harness.OpenClaw, harness.Codex)}, typing{}
	}
	return pick[draft.Action](r,
		draft.ChooseModel{pick(r, gpt, otherGPT, claude, "a")}, draft.ChooseSecret{secretA}, draft.SetManual{pick(r, true, false)},
		draft.ChooseMethod{pick(r, draft.APIKey, draft.NoKey, draft.AccessToken, draft.IssuedAccount, draft.ChatGPT, draft.Operator)},
		draft.ChooseKeySource{pick(r, draft.TypedKey, draft.SecretKey, draft.GatewayKey)}, draft.ChooseSource{source}, draft.ChooseAccount{secretB},
		draft.Tick{pick(r, draft.FieldKeepKey, draft.FieldBrowserChat), pick(r, true, false)}, draft.Settle{}, draft.ResetTemplate{}, draft.UndoReset{},
		draft.StoreModels{"https://lab.test/v1", []provider.Model{{ID: "a"}}},
	), typing{}
}

func TestNoSequenceOfActionsDisturbsWhatWasTyped(t *testing.T) {
	sequences := uint64(1000)
	if testing.Short() {
		sequences = 100
	}
	for seed := range sequences {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			typedJSON := pick(r, documents...)
			d := after(t, draft.New(), draft.SetName{" Triage "}, draft.EditJSON{typedJSON})
			for range 25 {
				action, typed := randomAction(r)
				t.Logf("%#v", action)
				next := checkStep(t, d, action, typed)
				if typed.field == draft.FieldJSON && typed.text != d.JSON {
					typedJSON = typed.text
				}
				d = next

				// After a reset, the typed JSON is what Undo holds.
				require.Equal(t, outline(typedJSON), outline(after(t, d, draft.UndoReset{}).JSON))
				checkPlan(t, d)
			}
		})
	}
}

func checkStep(t *testing.T, before draft.Draft, action draft.Action, typed typing) draft.Draft {
	t.Helper()
	snapshot, err := json.Marshal(before)
	require.NoError(t, err)

	d, refusal := draft.Apply(before, action)

	unchanged, err := json.Marshal(before)
	require.NoError(t, err)
	require.Equal(t, snapshot, unchanged, "the old draft was written to")
	require.Equal(t, before.Name, d.Name)
	if typed.text != "" && (typed.field != draft.FieldBaseURL || d.Provider == provider.Compatible) {
		require.Equal(t, typed.text, d.Value(typed.field))
	}
	if _, settling := action.(draft.Settle); refusal != nil && !settling {
		require.Equal(t, before.JSON, d.JSON)
		require.Equal(t, before.View(true).Target, d.View(true).Target)
		require.Equal(t, before.Harness, d.Harness)
	}
	require.Contains(t, harness.For(d.Provider), d.Harness)
	require.Contains(t, d.View(true).Methods, d.Method)
	require.NotEqual(t, draft.Operator, d.Method)
	if !draft.Rewrites(action) || action == (draft.ResetTemplate{}) || action == (draft.UndoReset{}) {
		require.Equal(t, []string{before.BaseURL, before.ModelText, before.Fallbacks}, []string{d.BaseURL, d.ModelText, d.Fallbacks})
	}
	if d.KeyScope() != before.KeyScope() {
		require.Empty(t, d.SecretID+d.SourceID)
	}
	return d
}

// checkPlan requires that whatever can be submitted is what the form shows.
func checkPlan(t *testing.T, d draft.Draft) {
	t.Helper()
	plan, err := d.Plan(true)
	if err != nil {
		return
	}
	saved, err := configuration.Model(plan.Values)
	require.NoError(t, err)
	require.Equal(t, plan.Draft.View(true).Target, saved)
	require.Equal(t, d.Harness, configuration.Harness(plan.Values))
	require.Equal(t, strings.TrimSpace(d.ModelText), saved.Model)
	require.Equal(t, plan.Draft, after(t, plan.Draft, draft.Settle{}))
}
