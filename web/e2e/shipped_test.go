package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/harness"
	"berth/internal/provider/providertest"
)

func TestEachShippedPresetForCodexDeploysAndAnswers(t *testing.T) {
	t.Parallel()
	deployShippedPresets(t, harness.Codex)
}

// deployShippedPresets uses every Preset that a new Installation offers, and
// chats with those that run on the given Harness.
func deployShippedPresets(t *testing.T, id harness.ID) {
	t.Helper()
	openAI := providertest.New(t, providertest.Options{Key: apptest.Key})
	berth := startServer(t, "--openai-url", openAI.URL)
	p := newPage(t)
	p.createAdministrator(berth.welcomeLink)
	p.click("Create Agent")
	p.see("Start without Preset")

	answered := 0
	for name, link := range read[map[string]string](p, `Object.fromEntries(all(".start[href*='preset=']").map((e) => [words(e.firstElementChild), e.href]))`) {
		p.open(link)
		takesKey := p.usePreset(name)
		if !strings.Contains(read[string](p, `words(document.getElementById("summary"))`), id.Label()+", "+id.Mode().Label()) {
			continue
		}
		instructions, _, _ := strings.Cut(read[string](p, `document.getElementById("file-agents").value`), "\n")
		p.click("Create Agent")
		p.click("Open chat")

		message := "Is that " + name + "?"
		if takesKey {
			p.chat(message, providertest.Greeting)
			last := openAI.LastRequest()
			require.Equal(t, apptest.Key, last.Key, name)
			require.Contains(t, last.Body, message)
			require.Contains(t, last.Body, instructions, name)
		} else {
			p.chat(message, "You said: "+message)
		}
		p.click("Stop")
		p.seeIn("#agent-status", "Stopped")
		answered++
	}
	require.Positive(t, answered)
}

// usePreset gives the chooser a name and, if it asks for one, a key.
func (p *page) usePreset(name string) (takesKey bool) {
	p.t.Helper()
	p.fill("Name", name)
	if takesKey = read[bool](p, `Boolean(control("Create new Secret"))`); takesKey {
		p.click("Create new Secret")
		p.fill("Secret name", name+" key")
		p.fill("Value", apptest.Key)
		p.click("Create Secret")
		p.seeIn("#preset-secret-options label:has(:checked)", name+" key")
	}
	p.click("Use Preset")
	p.seeIn("#summary", "Nothing is missing")
	return takesKey
}
