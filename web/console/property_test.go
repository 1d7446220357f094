package console_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/workspace"
)

// walk does random things to one draft in two tabs, and remembers what was typed.
type walk struct {
	t      *testing.T
	site   site
	random *rand.Rand
	tabs   [2]form

	// typed is the latest text of each input that only typing may change.
	typed map[string]string
	// comment is in the JSON, which a model change rewrites around it.
	comment string
	edits   int
}

func TestNoSequenceOfPostsLosesTextOrLeavesAnOrphan(t *testing.T) {
	t.Parallel()
	seeds := uint64(40)
	if testing.Short() {
		seeds = 4
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			first := s.filledForm().sync()
			w := &walk{
				t: t, site: s, random: rand.New(rand.NewPCG(seed, 0)),
				tabs: [2]form{first, first.secondTab()}, typed: map[string]string{agentName: "Triage"},
			}
			w.tabs[1].HTMX = true
			for range 30 {
				f := w.tabs[w.random.IntN(2)]
				w.edit(f)
				w.post(f)
				w.check(f)
			}
			if f := first.secondTab(); seed%2 == 0 {
				w.finish(f)
			} else {
				f.discard()
				assert.Zero(t, s.holdings())
			}
		})
	}
}

func oneOf[T any](w *walk, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// edit changes a few inputs, as far as the page allows.
func (w *walk) edit(f form) {
	for range w.random.IntN(4) {
		w.edits++
		label := oneOf(w, agentName, "SOUL.md", "USER.md", configJSON, configJSON, "Model", "Model", "Provider", apiKey, apiKey)
		if f.Locked(label) {
			continue
		}
		w.t.Log("edit", label)
		switch label {
		case agentName:
			w.typed[label] = fmt.Sprint(oneOf(w, "Triage ", "<b>🦀 ", "Scout ", "a\tb "), w.edits)
			f.Fill(label, w.typed[label])
		case configJSON:
			w.comment = fmt.Sprintf("// note %d\n", w.edits)
			f.Fill(label, w.comment+oneOf(w, withGPT(""), withGPT(""), withGPT("gateway: {port: 19001}"), withGPT("gatewya: 1"), "{ half"))
		case "Model":
			f.Fill(label, oneOf(w, gpt.ID, otherGPT.ID, claude.ID))
		case "Provider":
			f.Choose(label, oneOf(w, "OpenAI", "OpenAI", "Anthropic"))
		case apiKey:
			f.Fill(label, oneOf(w, apptest.Key, wrongKey))
		default:
			w.typed[label] = fmt.Sprint(oneOf(w, "\nline\n", "</textarea>&amp; ", "  größer\t"), w.edits)
			f.Fill(label, w.typed[label])
		}
	}
}

// post presses a button. A submit is made to fail, so that the walk can go on.
func (w *walk) post(f form) {
	button := oneOf(w, "#create", "#create", "#create", "#model-toggle", "#test", "#check-saved", "#discard-configuration", "#reset-template", "")
	w.t.Log("press", button)
	switch {
	case button == "#create":
		f.Fill(apiKey, oneOf(w, apptest.Key, wrongKey, ""))
		f.failingAt(oneOf(w, "INSERT ON draft_stages", agentStage, agentStage, "INSERT ON draft_stages WHEN NEW.stage <> 'secret'"))
	case button == "" || !f.Has(button+":not([disabled])"):
		f.sync().Reload()
	case button == "#reset-template":
		if f.Press(button).Has("#undo-reset:not([disabled])") {
			f.Press("Undo reset")
		}
	default:
		f.Press(button)
	}
}

func (w *walk) check(f form) {
	for label, text := range w.typed {
		require.Equal(w.t, text, f.Value(label), label)
	}
	require.Contains(w.t, f.Value(configJSON), w.comment)
	require.NotContains(w.t, f.HTML, apptest.Key)
	require.NotContains(w.t, f.HTML, wrongKey)
	require.ElementsMatch(w.t, w.site.savedIDs(), f.Texts("#saved code"), "all that is saved is in the journal")
}

// finish corrects whatever the walk left wrong, and creates the Agent.
func (w *walk) finish(f form) {
	if f.Locked(configJSON) {
		f.Press("Discard saved Configuration")
	}
	f.Fill(configJSON, "{}").Choose("Provider", "OpenAI")
	f.sync().Fill(agentName, strings.ReplaceAll(w.typed[agentName], "\t", " ")).Fill(apiKey, apptest.Key).Fill("Model", gpt.ID)
	created := f.create()

	assert.Equal(w.t, oneAgent, w.site.holdings())
	assert.Equal(w.t, apptest.Key, w.site.secretValue(created.HarnessAuth.SecretID()))
	files, err := w.site.Agents.InitialFiles(w.t.Context(), created)
	require.NoError(w.t, err)
	for _, name := range workspace.Names() {
		if text, ok := w.typed[name]; ok {
			assert.Equal(w.t, text, files[name])
		}
	}
}
