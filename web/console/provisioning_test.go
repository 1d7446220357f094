package console_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/harness/harnesstest"
	"berth/internal/provider/providertest"
	"berth/web/webtest"
)

// provisioning is a form whose job a test can pause.
type provisioning struct {
	form
	driver *apptest.Interceptor
}

// newProvisioning has a name, a key and a model, and is otherwise as it came.
func newProvisioning(t *testing.T) (site, provisioning) {
	t.Helper()
	driver := new(apptest.Interceptor)
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: driver.Install}})
	f := s.defaultForm(s.Admin)
	f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name)
	return s, provisioning{f, driver}
}

// run submits the form, calls meanwhile before the runtime starts, and follows the
// page to its end. It returns the ID that the Agent had.
func (p provisioning) run(meanwhile func()) string {
	t := p.site.t
	t.Helper()
	arrived, release := p.driver.Hold(apptest.BeforeStart)
	require.Equal(t, "Creating Triage", p.Press("#create").Text("h1"), p.Text("#problems"))
	<-arrived
	id, live := p.site.idIn("agents"), listen(t, p.Tab)
	live.until("Save the Agent")
	meanwhile()
	release()
	live.until("berth:end")
	assert.Contains(t, live.until("data:"), p.draftID())
	p.Reload()
	return id
}

// rowsWith counts the values anywhere in the database that contain text.
func (s site) rowsWith(text string) (count int) {
	for _, from := range s.column(`
		SELECT format('"%w" WHERE instr("%w", ?)', t.name, c.name) FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`) {
		count += s.Count(from, text)
	}
	return count
}

func TestDeployNowEndsAtTheRunningVersionHoweverOftenItIsSubmitted(t *testing.T) {
	t.Parallel()
	s, p := newProvisioning(t)
	stale := p.secondTab()
	stale.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name)
	staleList := p.secondTab().Fill(agentName, "Triage").Press("Reload repository choices").Open("/agents")
	p.run(func() {
		var replies sync.WaitGroup
		for range 3 {
			request := stale.Submission("#create")
			replies.Go(func() {
				if reply, err := p.Client.Do(request); assert.NoError(t, err) {
					assert.NoError(t, reply.Body.Close())
					assert.Equal(t, http.StatusOK, reply.StatusCode)
				}
			})
		}
		replies.Wait()
		assert.Equal(t, http.StatusConflict, staleList.Press("Discard draft").Status)
	})

	created := p.shownAgent()
	assert.Equal(t, s.idIn("revisions"), p.URL.Query().Get("revision"))
	assert.Equal(t, []string{s.idIn("credential_sources")}, s.grantsOf(created))
	s.AwaitRunningOnce(created.ID)
	assert.NotEqual(t, apptest.Key, s.Runtime.Launches()[0].ModelKey)

	stale.Press("#create")
	assert.Equal(t, s.idIn("agents"), stale.shownAgent().ID)
	assert.Equal(t, 1, s.Count("provisionings"))
}

func TestARejectedKeyLeavesNothingButTheFilledFormAndItsKey(t *testing.T) {
	t.Parallel()
	s, p := newProvisioning(t)
	p.Fill(apiKey, wrongKey).Fill("SOUL.md", "Calm")
	id := p.run(func() {})

	assert.Equal(t, afterSource, s.holdings())
	s.AssertVacated(id, p.driver.Ports(id)...)
	assert.Empty(t, s.Trashed(id))
	assert.Contains(t, p.Text("#provisioning-failure pre"), harnesstest.StartedLine)
	assert.Contains(t, p.Text("#provisioning-failure"), "rejected this key")
	assert.Contains(t, p.Error(apiKey), "rejected this key")
	assert.Equal(t, "provisioning-problems", p.focus())
	assert.Equal(t, []string{"Triage", gpt.ID, "Calm"}, []string{p.Value(agentName), p.Value("Model"), p.Value("SOUL.md")})

	p.Fill(apiKey, apptest.Key)
	p.run(func() {})
	s.AwaitStatus(p.shownAgent().ID, agent.Running)
	assert.Equal(t, apptest.Key, s.secretValue(s.idIn("secrets")))
	assert.Equal(t, 1, s.holdings().Sources)
}

func TestARuntimeThatExitsShowsItsLastLinesAndTheSavedKeyServesAgain(t *testing.T) {
	t.Parallel()
	s, p := newProvisioning(t)
	p.HTMX = true
	s.Runtime.Behave(harnesstest.Behavior{ExitAtStart: "no room for <b>state</b>"})
	p.run(func() {})
	assert.Contains(t, p.Text("#provisioning-failure pre"), "no room for <b>state</b>")
	saved := s.savedIDs()

	s.Runtime.Behave(harnesstest.Behavior{})
	p.run(func() {})
	assert.Equal(t, "Triage", p.shownAgent().Name)
	assert.Subset(t, s.savedIDs(), saved)
}

func TestAKeyThatTheProviderRepeatsIsInNoPageLogOrRow(t *testing.T) {
	t.Parallel()
	for name, kept := range map[string]bool{"behind a source": true, "handed over": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, p := newProvisioning(t)
			s.Provider.Script(providertest.RepeatKey(http.StatusForbidden))
			p.Tick(keepKey, kept)
			p.run(func() {})

			require.True(t, p.Has("#provisioning-failure"))
			require.Equal(t, apptest.Key, s.lastRequest().Key)
			assert.NotContains(t, p.HTML, apptest.Key)
			assert.NotContains(t, s.Logs.String(), apptest.Key)
			assert.Zero(t, s.rowsWith(apptest.Key))
			assert.NotZero(t, s.rowsWith("Triage key"), "the search finds what is there")
		})
	}
}

func TestTheWorkerAuthorizesAgainAndNeverSavesQuietly(t *testing.T) {
	t.Parallel()
	s, p := newProvisioning(t)
	s.Trigger("AFTER INSERT ON provisionings", "DELETE FROM access_bindings WHERE scope_id GLOB 'cs_*'; UPDATE access_bindings SET role_id = '"+string(access.Member)+"'")
	if p.Press("#create").Has("#stream") {
		listen(t, p.Tab).until("berth:end")
	}
	assert.Contains(t, p.Reload().Text("#provisioning-failure"), "permission “operate”")
	assert.Equal(t, afterSource, s.holdings())
}

func TestADraftIsNotListedAsUnfinishedWhileItIsDeployedButIsAgainIfThatFails(t *testing.T) {
	t.Parallel()
	s, p := newProvisioning(t)
	s.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "no"})
	list := p.secondTab()

	p.run(func() {
		assert.Contains(t, list.Open("/agents").Text("#results"), "Triage")
		assert.False(t, list.Has("#drafts"))
	})

	assert.Contains(t, list.Reload().Text("#drafts"), "Triage")
}
