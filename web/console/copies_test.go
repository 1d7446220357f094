package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/workspace"
	"berth/internal/workspace/editor"
)

// original has a key, a bound Secret, text that looks like a Preset's token, and a file of its own.
func (s site) original() (a agent.Agent, tracker string) {
	s.t.Helper()
	tracker = s.Secret("Tracker", "tracker-stored-9917").ID
	f := s.filledForm()
	f.Fill(configJSON, withGPT("env: {vars: {Z: '{{ vars.name }}', A: '${GH}'}}")).Fill("SOUL.md", "Calm")
	f.sync().Pick("#binding-GH-"+tracker).Fill(apiKey, apptest.Key)
	return f.create(), tracker
}

func (s site) duplicate(author access.Actor, a agent.Agent) form {
	s.t.Helper()
	return form{s.Browser(author).Open("/agents/" + a.ID + "/configuration").Press("Duplicate"), s}
}

func (s site) assertSameConfiguration(a, b agent.Agent) {
	s.t.Helper()
	assert.NotEqual(s.t, a.ConfigurationID, b.ConfigurationID)
	assert.Equal(s.t, string(s.configurationOf(a).Values), string(s.configurationOf(b).Values))
	assert.Equal(s.t, s.configurationOf(a).SecretBindings, s.configurationOf(b).SecretBindings)
}

func TestAnAgentSavedAsAPresetIsMadeAgainWithAnotherKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first, tracker := s.original()
	key := s.Secret("Second key", wrongKey).ID
	s.Browser(s.Admin).Open("/agents/"+first.ID+"/configuration").Fill("Preset name", "Ours").Press("Save Preset")

	f := s.chooser(s.Admin, "Ours")
	f.Fill("Name", "Scout").Pick("#preset-secret-" + key)
	second := f.use().create()

	assert.Equal(t, "Scout", second.Name)
	s.assertSameConfiguration(first, second)
	assert.ElementsMatch(t, []string{key, tracker}, s.grantsOf(second))
}

func TestDuplicateFillsANewFormAndLeavesTheOriginalAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first, _ := s.original()
	before := s.holdings()

	f := s.duplicate(s.Admin, first)
	assert.Equal(t, "Create Agent", f.Text("h1"))
	assert.Equal(t, before, s.holdings())
	f.Tick(deployNow, false)
	second := f.create()

	assert.ElementsMatch(t, []string{"Triage", "Triage copy"}, s.column("SELECT name FROM agents"))
	s.assertSameConfiguration(first, second)
	assert.Equal(t, "Calm", s.waitingFile(second, "SOUL.md"))
	assert.ElementsMatch(t, s.grantsOf(first), s.grantsOf(second))
}

func TestDuplicateTakesADeployedAgentsFilesAsTheyAreNow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	_, err := s.Files.Save(t.Context(), s.Admin, s.Namespace, a.ID, "SOUL.md", editor.Input{Content: "Wiser"})
	require.NoError(t, err)

	assert.Equal(t, "Wiser", s.duplicate(s.Admin, a).Value("SOUL.md"))
}

func TestDuplicateNeedsEachOfTheAgentsSecrets(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	a, tracker := m.original()
	drafts := m.Count("drafts")

	for _, lacking := range []string{a.HarnessAuth.SecretID(), tracker} {
		m.share(a.HarnessAuth.SecretID())
		m.share(tracker)
		m.unshare(lacking)
		f := m.duplicate(m.member, a)
		assert.Equal(t, http.StatusForbidden, f.Status)
		assert.Contains(t, f.Text("main"), "permission “operate”")
		assert.Equal(t, drafts, m.Count("drafts"))
	}

	m.share(tracker)
	assert.Equal(t, workspace.Defaults()["SOUL.md"], m.duplicate(m.member, a).Value("SOUL.md"), "only an operator may read the files")
	assert.False(t, m.Browser(m.person(access.Viewer)).Open("/agents/"+a.ID+"/configuration").Has("#duplicate"))
}
