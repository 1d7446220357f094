package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/deletion"
)

// failedDeploy shows the page of an Agent whose key the provider has rejected.
func (s site) failedDeploy() (form, agent.Agent) {
	s.t.Helper()
	f := s.endpointForm(s.Provider.URL)
	f.Fill(apiKey, wrongKey).Fill("IDENTITY.md", "I am Owl\n")
	created := f.create()
	require.NotNil(s.t, s.Deploy(created.ID).Error)
	require.Contains(s.t, f.Reload().Text("#deployment"), "rejected this key")
	return f, created
}

func (f form) assertRefilled() {
	t := f.site.t
	t.Helper()
	assert.Equal(t, "Triage", f.Value(agentName))
	assert.Equal(t, f.site.Provider.URL+"/v1", f.Value("Base URL"))
	assert.Equal(t, apptest.Model, f.Value("Model"))
	assert.Equal(t, "I am Owl\n", f.Value("IDENTITY.md"))
	assert.Contains(t, f.Text("#secret-options label:has([checked])"), "Triage key")
}

func TestFixAndDeployAgainChangesTheSameAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f, failed := s.failedDeploy()
	f.Press("Fix and deploy again")
	f.assertRefilled()

	f.Pick("Type a key").Fill(apiKey, apptest.Key)
	f.failingAt(agentStage)
	assert.Equal(t, []string{failed.HarnessAuth.SecretID()}, s.column(`SELECT key_secret_id FROM agents`))

	fixed := f.create()
	assert.Equal(t, failed.ID, fixed.ID)
	s.AwaitStatus(fixed.ID, agent.Running)
	assert.Equal(t, failed.ConfigurationID, s.idIn("configurations"))
	assert.Equal(t, []string{fixed.HarnessAuth.SecretID()}, s.grantsOf(fixed))
	assert.Equal(t, fixed.HarnessAuth.SecretID(), s.idIn("secrets"), "the rejected key is gone")
}

func TestRollBackAndEditFreesTheNameAndReopensTheForm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f, failed := s.failedDeploy()
	f.Press("Roll back and edit")
	require.Equal(t, deletion.Deleted, s.AwaitDeletion(failed.ID).State)
	assert.Equal(t, holdings{Secrets: 1}, s.holdings())

	f.Reload()
	f.assertRefilled()
	f.Pick("Type a key").Fill(apiKey, apptest.Key).Tick(deployNow, false)
	created := f.create()
	assert.Equal(t, failed.Name, created.Name)
	assert.Nil(t, s.Deploy(created.ID).Error)
	assert.Equal(t, created.HarnessAuth.SecretID(), s.idIn("secrets"), "the rejected key is gone")
}

func TestARollBackThatCannotKeepTheFormDeletesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f, _ := s.failedDeploy()
	s.FailWrites("INSERT ON drafts")

	assert.Equal(t, http.StatusInternalServerError, f.Press("Roll back and edit").Status)
	assert.Equal(t, 1, s.Count("agents WHERE status = 'active'"))
}

func TestAFixNeverOverwritesALaterChangeAndOutlivesItsAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f, failed := s.failedDeploy()
	f.Press("Fix and deploy again").Fill("SOUL.md", "Calm")
	s.Exec(`UPDATE agents SET name = 'Renamed'`)
	assert.Contains(t, f.refused(), "was changed after you opened this form")

	s.deleteAgent(failed.ID)
	assert.Equal(t, "Create Agent", f.Reload().Text("h1"))
	assert.Equal(t, "Calm", f.Value("SOUL.md"))
	f.Tick(deployNow, false)
	assert.NotEqual(t, failed.ID, f.create().ID)
	assert.Equal(t, oneAgent, s.holdings())
}
