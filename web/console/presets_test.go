package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
)

const typedTemplate = "{\n  // Mine\n  agent: {name: '<b>&{{ vars.who }}'},\n}"

func TestAPresetIsCreatedEditedAndDeletedInTheConsole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.person(access.Member)).Open("/presets").Follow("Create Preset")

	tab.Fill("Preset name", " <b>& ").Press("Create Preset")
	require.Equal(t, "<b>&", tab.Text("h1"), "the example can be saved as it is")
	use := "/console/agents/new?preset=" + s.column(`SELECT id FROM presets WHERE name = '<b>&'`)[0] + "&namespace=" + s.Namespace

	tab.Fill("Description (optional)", "Sorts issues").Fill("Template", typedTemplate).Press("Save Preset")
	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.Contains(t, tab.Error("Template"), `agent.name uses the variable "who"`)
	assert.Equal(t, typedTemplate, tab.Value("Template"))

	tab.Fill("Template", "{configuration: {values: {z: 9007199254740993, a: '<&>'}}}").Press("Save Preset")
	assert.Contains(t, tab.Value("Template"), "\"z\": 9007199254740993,\n      \"a\": \"<&>\"")
	row := tab.Follow("Presets").Find("tr:contains('Sorts issues')")
	assert.Equal(t, use, row.Find(".actions a").AttrOr("href", ""))

	assert.NotContains(t, tab.Follow("<b>&").Press("Delete Preset").Text("#results"), "Sorts issues")
}

func TestAStaleSaveOfAPresetShowsTheOtherChangeAndKeepsItsOwn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.Browser(s.Admin).Open("/presets/" + s.Preset("Triage", "{}").ID)
	second := first.Duplicate()
	first.Fill("Description (optional)", "Theirs").Press("Save Preset")

	second.Fill("Template", "{agent: {name: 'Mine'}}").Press("Save Preset")
	assert.Contains(t, second.Text("#conflict"), "-Description: Theirs")
	assert.Equal(t, "{agent: {name: 'Mine'}}", second.Value("Template"))
	assert.Equal(t, "Theirs", first.Reload().Value("Description (optional)"))

	first.Fill("Description (optional)", "Later").Press("Save Preset")
	assert.Contains(t, second.Press("Save mine instead").Text("#conflict"), "-Description: Later")
	second.Press("Save mine instead")
	assert.Contains(t, first.Reload().Value("Template"), `"Mine"`)
}

func TestAPresetDeletedDuringAnEditCanBeCreatedAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin).Open("/presets/" + s.Preset("Triage", "{}").ID)
	tab.Duplicate().Press("Delete Preset")

	tab.Fill("Template", "{agent: {name: 'Mine'}}").Press("Save Preset")
	assert.Contains(t, tab.Text("#problems"), "has been deleted")
	assert.Contains(t, tab.Press("Create Preset").Value("Template"), `"Mine"`)
}

func TestAViewerReadsPresetsAndIsOfferedNothingElse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.person(access.Viewer)).Open("/presets")
	assert.Empty(t, tab.Texts("main a.button"))

	tab.Follow("Standard Codex")
	assert.True(t, tab.Locked("Template"))
	assert.Empty(t, tab.Texts("main .button"))
}

func TestSaveAsPresetKeepsARefusedNameAndThenOpensTheEditor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin)
	post, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
		s.URL+"/console/agents/"+s.Agent("Triage").ID+"/preset", strings.NewReader("name=standard+codex"))
	require.NoError(t, err)
	post.Header.Set("Content-Type", "application/x-www-form-urlencoded")

	assert.Contains(t, tab.Send(post).Error("Preset name"), "already named")
	assert.Equal(t, "standard codex", tab.Value("Preset name"))

	tab.Fill("Preset name", " Like Triage ").Press("Save Preset")
	assert.Equal(t, "Like Triage", tab.Text("h1"))
	assert.Contains(t, tab.Value("Template"), `"source": "{{ vars.key }}"`)
}
