package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/deletion"
)

func (s site) deleteAgent(id string) {
	s.t.Helper()
	_, err := s.Deletions.Request(s.t.Context(), s.Admin, s.Namespace, id)
	require.NoError(s.t, err)
	require.Equal(s.t, deletion.Deleted, s.AwaitDeletion(id).State)
}

func TestASavedConfigurationLocksTheFormUntilItIsDiscarded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().failingAt(agentStage)
	rewriting := []string{"Provider", "Model", "Fallback models", configJSON}
	for _, label := range rewriting {
		assert.True(t, f.Locked(label), label)
	}
	assert.True(t, f.Button(enterManually).Is("[disabled]"))
	assert.True(t, f.Button("Reset template").Is("[disabled]"))
	assert.False(t, f.Locked(agentName))

	f.Press("Discard saved Configuration")
	assert.Equal(t, afterSecret, s.holdings())
	for _, label := range rewriting {
		assert.False(t, f.Locked(label), label)
	}
	f.Choose("Model", otherGPT.Name)
	assert.Equal(t, "openai/"+otherGPT.ID, f.create().Model, "the saved key need not be typed again")
	assert.Equal(t, oneAgent, s.holdings())
}

func TestJSONTypedBeforeTheLockIsKeptAndRedoesTheConfiguration(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().sync()
	unlocked := f.secondTab()
	f.Fill(apiKey, apptest.Key)
	f.failingAt(agentStage)

	text := withGPT("gateway: {port: 19001}")
	unlocked.Fill(configJSON, text)
	assert.Equal(t, text, unlocked.sync().Value(configJSON))
	assert.Contains(t, string(s.configurationOf(unlocked.create()).Values), "19001")
	assert.Equal(t, oneAgent, s.holdings())
}

func TestACorrectedKeyRedoesItsStageAndTheLaterOnes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Fill(apiKey, wrongKey)
	f.failingAt(agentStage)
	first := s.savedIDs()

	f.Fill(apiKey, apptest.Key)
	created := f.create()
	assert.Equal(t, apptest.Key, s.secretValue(created.HarnessAuth.SecretID()))
	assert.NotContains(t, first, created.HarnessAuth.SecretID())
	assert.NotContains(t, first, created.ConfigurationID)
	assert.Equal(t, []string{"Triage key"}, s.column(`SELECT name FROM secrets`))
	assert.Equal(t, oneAgent, s.holdings())
}

func TestChoosingASecretRemovesTheKeyThatWasSaved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	chosen := s.Secret("Team key", apptest.Key)
	s.filledForm().failingAt(agentStage).useSecret(chosen.ID).create()

	assert.Equal(t, chosen.ID, s.idIn("secrets"))
	assert.Equal(t, oneAgent, s.holdings())
}

func TestWhatOthersDoToASavedStageDoesNotBlockTheRetry(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		writes string
		meddle func(site)
	}{
		"Secret deleted": {agentStage, func(s site) {
			s.Browser(s.Admin).Open("/secrets").Follow("Triage key").Press("Delete Secret")
			require.Zero(s.t, s.Count("secrets"))
		}},
		"Configuration deleted": {agentStage, func(s site) {
			s.Browser(s.Admin).Open("/agents").Press("Delete Configuration")
			require.Zero(s.t, s.Count("configurations"))
		}},
		"Configuration edited": {agentStage, func(s site) { s.Exec(`UPDATE configurations SET values_json = '{}'`) }},
		"Agent deleted":        {grantsStage, func(s site) { s.deleteAgent(s.idIn("agents")) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			f := s.filledForm().failingAt(c.writes)
			c.meddle(s)

			f.retry()
			assert.Contains(t, string(s.configurationOf(f.shownAgent()).Values), gpt.ID)
			assert.Equal(t, oneAgent, s.holdings())
		})
	}
}

func TestCheckWhatWasSavedReadsTheJournalAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().sync()
	const check = "Check what was saved"
	assert.Contains(t, f.Press(check).Text("#checked"), "Nothing was saved")

	// The replies to these submits go to another tab, so this one never sees them.
	loseReply := func() { f.Duplicate().Send(f.Fill(apiKey, apptest.Key).Submission("#create")) }
	mend := s.FailWrites(agentStage)
	loseReply()
	mend()
	assert.Contains(t, f.Press(check).Text("#checked"), "No Agent was saved")
	assert.Contains(t, f.Text("#saved"), s.idIn("configurations"))
	assert.Equal(t, afterConfiguration, s.holdings())

	loseReply()
	f.Press(check)
	assert.Equal(t, s.idIn("agents"), f.shownAgent().ID)
}

func TestOnceTheAgentIsSavedAStalePageChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Pick("Use a Secret")
	stale := f.sync().secondTab()
	f.Pick("Type a key").Fill(apiKey, apptest.Key)
	f.failingAt(grantsStage)

	stale.Fill("Secret name", "Late").Fill("Value", wrongKey).Press("Create Secret")
	assert.True(t, stale.Has("#retry-access"))
	assert.Equal(t, afterAgent, s.holdings())
}

func TestGrantsAreTriedWhenItIsNotKnownWhetherTheAuthorAdministers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.emptyForm(s.person(access.Builder))
	f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name)
	s.watchReads().fail(permissionsRead)

	f.create()
	assert.Equal(t, oneAgent, s.holdings())
}
