package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/fleet"
	"berth/web/webtest"
)

const listedNames = "#results td > a"

// awaitBatch waits for the only batch, and loads its page again.
func (s site) awaitBatch(t *testing.T, tab *webtest.Tab) {
	t.Helper()
	id := s.idIn("batches")
	s.Await(id, "the batch to end", func() bool {
		b, err := s.Fleet.Get(t.Context(), s.Admin, s.Namespace, id)
		require.NoError(t, err)
		return b.Status != fleet.Running
	})
	tab.Reload()
}

func TestTheListsFiltersLastThroughItsPagesAndIntoABatchOfAllThatMatch(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range 27 {
		s.Agent(fmt.Sprintf("Crew %02d", i))
	}
	s.Agent("Other")
	grace := s.Nobody("grace@example.com")

	tab := s.Browser(s.Admin).Open("/agents?q=crew").Choose("Status", "Not deployed").Choose("Sort", "Name, Z to A").Press("Apply filters")
	assert.Equal(t, "Crew 26", tab.Texts(listedNames)[0])
	assert.Equal(t, []string{"Crew 01", "Crew 00"}, tab.Follow("Next page").Texts(listedNames))
	assert.Equal(t, "not_deployed", tab.Value("Status"))

	tab.Tick("All that match, on every page", true).Press("Transfer…").Fill("New Owner", "grace@example.org").Press("Transfer 27 Agents")
	assert.Contains(t, tab.Error("New Owner"), "Nobody by that name")
	assert.Equal(t, "grace@example.org", tab.Value("New Owner"))
	s.awaitBatch(t, tab.Fill("New Owner", "grace@example.com").Press("Transfer 27 Agents"))

	assert.Equal(t, "Done 27 transferred", tab.Text("#batch-status"))
	assert.Equal(t, 27, s.Count(`access_bindings WHERE subject_id = ?`, grace.ID))
	assert.Equal(t, []string{"Other"}, tab.Open("/agents?owner=me").Texts(listedNames))
	assert.Contains(t, tab.Open("/agents?status=failed").Text("#results"), "No Agents match")
	assert.Contains(t, tab.Follow("Batches").Text("main table"), "Transfer 27 Agents to grace@example.com")
}

func TestABatchSaysBeforeAndAfterWhichAgentsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	mine, theirs := s.RunningAgent("Mine"), s.Agent("Theirs")
	ada := s.person(access.Viewer)
	tab := s.Browser(ada).Open("/agents")
	assert.False(t, tab.Has("#selection"), "a Viewer has nothing to select them for")
	require.NoError(t, s.Access.Bind(t.Context(), ada.ID, access.Operator, access.Agent(s.Namespace, mine.ID)))

	assert.Contains(t, tab.Reload().Press("Stop…").Text("#problems"), "Choose at least one Agent")

	tab.Follow("Back to Agents").Find("[name=agent]").SetAttr("checked", "")
	tab.Press("Stop…")
	assert.Equal(t, []string{"Will stop", "Refused"}, tab.Texts("#batch-items .badge"))
	s.awaitBatch(t, tab.Press("Stop 1 Agent"))

	assert.Equal(t, "Incomplete 1 stopped, 1 refused", tab.Text("#batch-status"))
	assert.Contains(t, tab.Text("#"+theirs.ID), "can give it to you")
	s.AwaitStatus(mine.ID, agent.Stopped)
}

func TestAFullNamespaceRefusesTheFormAndKeepsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.RunningAgent("First")
	s.Exec(`UPDATE agents SET deployed_with = 'Stand-in 1'`)
	tab := s.Browser(s.Admin).Open("/namespaces/"+s.Namespace).Fill("Limit on running Agents", "a few").Press("Save limit")
	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.Contains(t, tab.Error("Limit on running Agents"), "whole number")
	assert.Equal(t, "a few", tab.Value("Limit on running Agents"))
	assert.Contains(t, tab.Fill("Limit on running Agents", " 1 ").Press("Save limit").Text("#limits"), "1 of 1 No more can start")
	before := s.holdings()

	f := s.filledForm()
	f.Tick("#deploy-now", true)

	assert.Contains(t, f.refused(), "limit on running Agents is 1")
	assert.NotEmpty(t, f.Value("Agent name"))
	assert.Equal(t, before, s.holdings())
	assert.Contains(t, tab.Open("/agents/"+first.ID).Text("#older-runtime"), "Stand-in 1")
	assert.Contains(t, tab.Open("/agents?runtime=older").Text("#"+first.ID), "Older runtime")
}
