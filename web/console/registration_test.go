package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/provider"
)

var (
	openAI = provider.Target{Kind: provider.OpenAI, Name: "openai"}

	afterSource = holdings{Secrets: 1, Sources: 1}
	// oneGuardedAgent is [oneAgent] with its key behind a Credential Source.
	oneGuardedAgent = holdings{Secrets: 1, Sources: 1, Configurations: 1, Agents: 1, Principals: 1, Files: 4, Grants: 1}
)

// guardedForm is [site.filledForm] with the key kept from the Agent.
func (s site) guardedForm() form {
	s.t.Helper()
	f := s.filledForm()
	f.Tick(keepKey, true)
	return f
}

func TestAFailureAroundTheSourceStageKeepsTheEarlierOnesForTheRetry(t *testing.T) {
	t.Parallel()
	for writes, left := range map[string]holdings{
		sourceStage: afterSecret, "INSERT ON draft_stages WHEN NEW.stage = 'source'": afterSecret, configurationStage: afterSource,
	} {
		t.Run(writes, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			f := s.guardedForm().failingAt(writes)
			saved := s.savedIDs()
			assert.Equal(t, left, s.holdings())
			assert.ElementsMatch(t, saved, f.Texts("#saved code"))

			created := f.create()
			assert.Equal(t, oneGuardedAgent, s.holdings())
			assert.Subset(t, s.savedIDs(), saved)
			assert.Equal(t, []string{s.idIn("credential_sources")}, s.grantsOf(created))
		})
	}
}

func TestAChangedKeyOrChoiceRedoesTheSourceStage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.guardedForm().failingAt(agentStage)
	first := s.idIn("credential_sources")
	f.Fill(apiKey, wrongKey)
	f.failingAt(agentStage)
	assert.NotEqual(t, first, s.idIn("credential_sources"))
	assert.Equal(t, []string{s.idIn("secrets")}, s.column(`SELECT secret_id FROM credential_sources`))

	f.Tick(keepKey, false)
	assert.Contains(t, f.sync().Text("#keep-key-notes"), "given the key itself")
	assert.Equal(t, agent.MethodAPIKey, f.create().HarnessAuth.Method)
	assert.Equal(t, oneAgent, s.holdings())
}

func TestCheckingARefusedRegistrationKeepsTheRefusalAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.guardedForm().failingAt(sourceStage)
	assert.Contains(t, f.Press("#check-registration").Text("#source-refusal"), "not registered")
	assert.Equal(t, afterSecret, s.holdings())

	f.failingAt(configurationStage)
	assert.False(t, f.Has("#source-refusal"))
	f.discard()
	assert.Zero(t, s.holdings())
}

func TestARegistrationWhoseReplyWasLostIsUsedOnlyIfItIsTheOneSent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.guardedForm().sync()
	mend := s.FailWrites(configurationStage)
	f.Duplicate().Send(f.Fill(apiKey, apptest.Key).Submission("#create"))
	mend()
	sent := s.idIn("credential_sources")
	assert.Contains(t, f.Press("Check credential registration").Text("#saved"), sent)

	s.Exec(`UPDATE credential_sources SET secret_id = ?`, s.Secret("Another", wrongKey).ID)
	assert.Contains(t, f.Press("Check credential registration").Text("#form-actions"), "not the one that this form sent")
	assert.NotEqual(t, sent, f.create().HarnessAuth.SourceID)
	assert.Equal(t, apptest.Key, s.secretValue(s.column(`SELECT secret_id FROM credential_sources`)[0]))
}

func TestAnExistingSourceIsOfferedForItsOwnProviderAndRegistersNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ours := s.Source("Team", openAI).ID
	s.Source("Claude", provider.Target{Kind: provider.Anthropic, Name: "anthropic"})
	s.ChatGPTSource()
	f := s.guardedForm().pick("Use a Credential Source")
	assert.Equal(t, []string{"Choose a Credential Source", "Team"}, f.Texts("#credential-source option"))
	assert.False(t, f.Has("#keep-key"))

	f.Choose("Credential Source", "Team")
	assert.Contains(t, f.test(), "answered")
	assert.Equal(t, []string{ours}, s.grantsOf(f.create()))
	assert.Equal(t, 3, s.holdings().Sources)
}

func TestAMembersDefaultIsASharedSecretBehindANewSource(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	f := m.defaultForm(m.member)
	assert.False(t, f.Has("#deploy-now"))
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name).Pick("#secret-" + m.shared)
	created, source := f.create(), m.idIn("credential_sources")
	assert.Equal(t, agent.Through(source), created.HarnessAuth)
	assert.Equal(t, []string{m.shared}, m.column(`SELECT secret_id FROM credential_sources`))
	assert.Empty(t, m.grantsOf(created))

	m.Runtime.FailLaunch(assert.AnError) // The grant comes first, and needs no process.
	f.Press("Deploy")
	m.AwaitVersion(created.ID, m.idIn("revisions"))
	assert.Equal(t, []string{source}, m.grantsOf(created))
}
