package console_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/harness/harnesstest"
)

func TestRollingBackDeploysOldSettingsAndKeepsTheSavedOnes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	s.switchModel(a, otherGPT.ID)
	require.Nil(t, s.Deploy(a.ID).Error)
	page := "/agents/" + a.ID + "/versions"
	assert.False(t, s.Browser(s.person(access.Viewer)).Open(page).Has("#versions button"))
	tab := s.Browser(s.Admin).Open(page)
	assert.Equal(t, []string{"Active", "Replaced"}, tab.Texts("#versions td .badge"))
	assert.Contains(t, tab.Text("#versions tbody"), s.Admin.Name)
	assert.Contains(t, tab.Text(".diff [data-tone=good]"), otherGPT.ID, "the latest change is compared first")

	tab.Press("Roll back to Version 1")

	require.Nil(t, s.AwaitVersion(a.ID, tab.URL.Query().Get("revision")).Error)
	assert.Equal(t, "Version 3, rolling back to 1", tab.Reload().Text("#deployment h2"))
	assert.Equal(t, gpt.ID, s.Runtime.Launches()[2].Model.Model)
	assert.Contains(t, string(s.configurationOf(a).Values), otherGPT.ID)
	tab.Follow("Versions").Choose("From", "Version 1").Choose("To", "Version 3").Press("Show changes")
	assert.Contains(t, tab.Text("#comparison"), "Version 1 and Version 3 are the same")
	assert.Contains(t, tab.Choose("To", "Saved settings").Press("Show changes").Text(".diff [data-tone=good]"), otherGPT.ID)
}

func TestADiffShowsAChangeInTheLastDigitOfALargeNumber(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	for _, number := range []string{"9007199254740992", "9007199254740993"} {
		_, err := s.Agents.UpdateConfiguration(t.Context(), s.Admin, s.Namespace, a.ConfigurationID, configuration.Patch{
			ExpectedGeneration: s.configurationOf(a).Generation,
			Values: fmt.Appendf(nil, `{"agents":{"defaults":{"model":"openai/%s"}},"skills":{"entries":{"notes":{"config":{"n":%s,"s":"%[2]s"}}}}}`,
				gpt.ID, number),
		})
		require.NoError(t, err)
		require.Nil(t, s.Deploy(a.ID).Error)
	}

	added := s.Browser(s.Admin).Open("/agents/" + a.ID + "/versions").Text(".diff [data-tone=good]")

	assert.Contains(t, added, `"n": 9007199254740993`)
	assert.Contains(t, added, `"s": "9007199254740993"`)
}

func TestAFailedLaterDeploySaysThatTheAgentWentBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	s.switchModel(a, otherGPT.ID)
	s.Runtime.BehaveOnce(harnesstest.Behavior{ExitAtStart: "no"})
	require.NotNil(t, s.Deploy(a.ID).Error)
	s.AwaitStatus(a.ID, agent.Running)
	const wentBack = "The Agent went back to its last good version, version 1"

	tab := s.Browser(s.Admin).Open("/agents/" + a.ID)

	assert.Contains(t, tab.Text("#deployment"), wentBack)
	assert.True(t, tab.Duplicate().Press("Fix and deploy again").Has("#agent-form"))
	assert.Contains(t, tab.Follow("Versions").Text("#versions"), wentBack)
	assert.Equal(t, []string{"Failed", "Active"}, tab.Texts("#versions td .badge"))
	assert.False(t, tab.Has("#versions button"), "neither a failed version nor the active one is rolled back to")
	s.Deploy(a.ID)
	assert.NotContains(t, tab.Reload().Text("#versions"), "went back", "it has moved on since")
}

func TestVersionsOnDifferentPagesCanBeCompared(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	s.Exec(`
		WITH RECURSIVE later (n) AS (VALUES (2) UNION ALL SELECT n + 1 FROM later WHERE n < 30)
		INSERT INTO revisions (id, agent_id, number, created_by, created_at, status, snapshot, progress, restores)
		SELECT 'rev_' || n, agent_id, n, created_by, created_at, status, snapshot, progress, 0 FROM later, revisions`)

	tab := s.Browser(s.Admin).Open("/agents/" + a.ID + "/versions").Follow("Older versions")

	assert.Contains(t, tab.Choose("From", "Version 1").Press("Show changes").Text("#comparison"), "Version 1 and Version 30")
	assert.Len(t, tab.Texts("#versions tbody tr"), 5)
}
