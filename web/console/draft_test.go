package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/web/webtest"
)

func (s site) age(f form, by time.Duration) {
	s.Exec(`UPDATE drafts SET updated_at = ? WHERE id = ?`, time.Now().Add(-by), f.draftID())
}

func (f form) discard() {
	f.site.t.Helper()
	f.Open("/agents").Press("Discard draft")
	require.Contains(f.site.t, f.Text("main"), "Discarded the draft")
}

func TestADraftSurvivesAReloadAndARestart(t *testing.T) {
	t.Parallel()
	options := webtest.Options{Options: apptest.Options{DataDir: t.TempDir()}}
	first := newSiteWith(t, options)
	f := first.filledForm()
	f.Fill("SOUL.md", "\nCalm\n")
	f.sync().Reload()
	first.Shutdown()
	afterRestart := newSiteWith(t, options).Browser(first.Admin).Open("/agents").Follow("Continue")

	for _, tab := range []*webtest.Tab{f.Tab, afterRestart} {
		assert.Equal(t, "Triage", tab.Value(agentName))
		assert.Equal(t, gpt.ID, tab.Value("Model"))
		assert.Equal(t, "\nCalm\n", tab.Value("SOUL.md"))
		assert.Empty(t, tab.Value(apiKey))
	}
}

func TestAnUntouchedInputNeverOverwritesAnotherTab(t *testing.T) {
	t.Parallel()
	first := newSite(t).filledForm().sync()
	second := first.secondTab()

	first.Fill("SOUL.md", "From the first\ntab").Fill(agentName, "Renamed").Choose("Model", otherGPT.Name)
	first.sync()
	second.Fill("USER.md", "From the second")
	second.sync()

	assert.Equal(t, "From the first\ntab", second.Value("SOUL.md"))
	assert.Equal(t, "Renamed", second.Value(agentName))
	assert.Equal(t, otherGPT.ID, second.Value("Model"))
	assert.Equal(t, "From the second", first.sync().Value("USER.md"))
}

func TestAPageOutlivesItsDraft(t *testing.T) {
	t.Parallel()
	f := newSite(t).filledForm()
	f.Fill("SOUL.md", "Calm")
	f.sync().secondTab().discard()

	f.sync().Reload()
	assert.Equal(t, "Triage", f.Value(agentName))
	assert.Equal(t, gpt.ID, f.Value("Model"))
	assert.Equal(t, "Calm", f.Value("SOUL.md"))
}

func TestOnlyItsAuthorReachesADraft(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().sync()
	other := s.Browser(s.Actor("Another administrator", access.InstallationAdmin, access.Installation()))
	assert.False(t, other.Open("/agents").Has("#drafts"))

	assert.Equal(t, http.StatusNotFound, other.Go(f.URL.String()).Status)
	assert.Equal(t, http.StatusNotFound, other.Send(f.Submission("#create")).Status)
	assert.NotContains(t, other.HTML, "Triage")
	assert.Equal(t, http.StatusNotFound, other.Send(f.Duplicate().Open("/agents").Submission("Discard draft")).Status)
	assert.Equal(t, "Triage", f.Reload().Value(agentName))
}

func TestTheDatabaseFilesHoldNoDraftTextInTheClear(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Fill(configJSON, withGPT("env: {vars: {GITHUB_TOKEN: 'ghp-pasted-5521'}}")).Fill("SOUL.md", "Unmistakable manner")
	require.Contains(t, f.sync().Reload().Value(configJSON), "ghp-pasted-5521")

	files, err := filepath.Glob(filepath.Join(s.Installation.Dir, "berth.db*"))
	require.NoError(t, err)
	var stored []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		stored = append(stored, content...)
	}
	require.Contains(t, string(stored), f.draftID())
	for _, text := range []string{"ghp-pasted-5521", "Unmistakable", "Triage", apptest.Key} {
		assert.NotContains(t, string(stored), text)
	}
}

func TestAnEditThatCannotBeSavedIsNotTakenForSaved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().sync()
	f.HTMX = true
	f.Fill("SOUL.md", "Calm")

	mend := s.FailWrites("UPDATE ON drafts")
	reply := f.Duplicate().Send(f.Submission("#create"))
	mend()
	assert.Equal(t, http.StatusInternalServerError, reply.Status)
	assert.False(t, reply.Has("#agent-form"), "the page must keep its own text")
	assert.Equal(t, "Calm", f.sync().Reload().Value("SOUL.md"))
}

func TestEndingADraftRemovesWhatItsStagesMade(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*testing.T, form){
		"discard": func(t *testing.T, f form) {
			f.discard()
			assert.Zero(t, f.site.Count("drafts"))
		},
		"start over": func(t *testing.T, f form) {
			f.Press("Start over").Reload()
			assert.Empty(t, f.Value(agentName))
			assert.Equal(t, configuration.Starter(), f.Value(configJSON))
			assert.False(t, f.Has("#saved, [aria-invalid]"))
		},
		"expiry": func(t *testing.T, f form) {
			f.site.age(f, creation.Lifetime-time.Hour)
			require.NoError(t, f.site.Tidy(t.Context()))
			require.Equal(t, 1, f.site.Count("drafts"))

			f.site.age(f, creation.Lifetime+time.Hour)
			require.NoError(t, f.site.Tidy(t.Context()))
			assert.Zero(t, f.site.Count("drafts"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			f := s.filledForm().failingAt(agentStage)
			require.Equal(t, afterConfiguration, s.holdings())
			end(t, f)
			assert.Zero(t, s.holdings())
			assert.Zero(t, s.Count("draft_stages"))
		})
	}
}

func TestDiscardingSparesWhatSomethingElseUses(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().failingAt(agentStage)
	other := s.filledForm().useSecret(s.idIn("secrets"))
	other.Fill(agentName, "Other")
	other.create()

	f.discard()
	assert.Equal(t, oneAgent, s.holdings())
}

func TestDiscardingAfterTheAgentStageRemovesOnlyTheDraft(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().failingAt(grantsStage)
	before := s.holdings()

	f.discard()
	assert.Equal(t, before, s.holdings())
	assert.Zero(t, s.Count("drafts"))
}

func TestExpirySparesTheSecretOfAFinishedDraftWhoseAgentIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.deleteAgent(s.filledForm().create().ID)
	s.Exec(`UPDATE drafts SET updated_at = ?`, time.Now().Add(-2*creation.Lifetime))

	require.NoError(t, s.Tidy(t.Context()))
	assert.Equal(t, holdings{Secrets: 1}, s.holdings())
	assert.Zero(t, s.Count("drafts"))
}

func TestOneTroubledDraftDoesNotStopTheOthersExpiring(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	stuck, damaged := s.filledForm().failingAt(agentStage), s.filledForm().sync()
	s.age(stuck, 2*creation.Lifetime)
	s.age(damaged, 2*creation.Lifetime)
	s.Exec(`UPDATE drafts SET sealed_form = x'00' WHERE id = ?`, damaged.draftID())
	s.FailWrites("DELETE ON secrets")

	require.Error(t, s.Tidy(t.Context()))
	assert.Equal(t, stuck.draftID(), s.idIn("drafts"))
	assert.Equal(t, afterConfiguration, s.holdings())
}
