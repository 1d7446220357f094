package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/preset"
	"berth/web/webtest"
)

func TestScreensOfPresetsAreAccessible(t *testing.T) {
	t.Parallel()
	const typed = "{\n  // Mine\n  agent: {name: '{{ vars.who }}'},\n}"
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
	long := site.Preset(strings.Repeat("Long", 50), "{}")
	p := signedIn(t, site, site.URL, "/presets")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("presets-full")

	p.click("Create Preset")
	p.fill("Template", typed)
	p.click("Create Preset")
	p.see("The Preset was not saved")
	assert.Equal(t, typed, p.value("Template"))
	p.inspect("preset-refused")

	p.open(site.URL + "/console/presets/" + long.ID)
	_, err := site.Presets.Update(t.Context(), site.Admin, site.Namespace, long.ID, preset.Patch{ExpectedGeneration: 1, Name: new("Theirs")})
	require.NoError(t, err)
	p.fill("Preset name", "Mine")
	p.click("Save Preset")
	p.see("Both versions")
	assert.Equal(t, "Mine", p.value("Preset name"))
	p.inspect("preset-stale")
	p.click("Save mine instead")
	p.see("Saved the Preset")

	site.Exec(`DELETE FROM presets`)
	p.click("Presets")
	p.see("No Presets yet")
	p.inspect("presets-empty")
}

func TestSaveAsPresetIsRefusedInsideItsDialog(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
	p := signedIn(t, site, site.URL, "/agents/"+site.Agent("Standard Codex").ID+"/configuration")
	p.expectStatus(http.StatusUnprocessableEntity)

	p.click("Save as Preset")
	p.click("Save Preset")
	p.seeIn("#save-preset:modal", "Another Preset is already named")
	p.awaitFocus("save-preset-problems")
	p.inspect("save-preset-refused")

	p.fill("Preset name", "Ours")
	p.pressEnter()
	p.see("Created the Preset “Ours”")
	assert.Contains(t, p.value("Template"), "{{ vars.key }}")
	p.inspect("preset")
}
