package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/provider"
	"berth/internal/usage"
)

func TestASourceIsCreatedRenamedAndDeletedInTheConsole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Team key", apptest.Key)
	s.Secret("Old team key", "sk-old-team-key")
	tab := s.Browser(s.Admin).Open("/credential-sources")

	tab.Fill("Credential Source name", " Local ").Choose("Type", "OpenAI-compatible").Fill("Secret", "key").Press("Create Credential Source")
	assert.Contains(t, tab.Error("Secret"), "No Secret here has that name")
	tab.Fill("Secret", "team KEY").Press("Create Credential Source")
	assert.Contains(t, tab.Error("Base URL"), "Enter a base URL")
	tab.Fill("Base URL", s.Provider.URL+"/v1/chat/completions").Press("Create Credential Source")

	require.Equal(t, "Local", tab.Text("h1"))
	assert.Contains(t, tab.Texts(".facts code"), s.Provider.URL+"/v1")
	assert.Contains(t, tab.Text("#holders"), "Owner")
	assert.Equal(t, "Local · Credential Source", tab.Follow("Team key").Text("#uses li"))
	assert.Equal(t, "<b>&", tab.Follow("Local").Fill("Credential Source name", "<b>&").Press("Save name").Text("h1"))
	assert.Contains(t, tab.Press("Delete Credential Source").Text("main"), "No Credential Sources yet")
}

func TestASourceInUseNamesItsAgentAndCannotBeDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	source := s.Source("Team", provider.Target{Kind: provider.OpenAI})
	_, err := s.Agents.Create(t.Context(), s.Admin, s.Namespace, agent.Input{
		Name: "Triage", ConfigurationID: s.Configuration(apptest.Values(), nil).ID,
		Options: agent.Options{HarnessAuth: agent.Through(source.ID)},
	})
	require.NoError(t, err)

	tab := s.Browser(s.Admin).Open("/credential-sources/" + source.ID)

	assert.False(t, tab.Has("#delete"))
	assert.Contains(t, faulttest.Require(t, s.Sources.Delete(t.Context(), s.Admin, s.Namespace, source.ID), fault.ResourceConflict), "Triage")
	assert.Contains(t, tab.Follow("Triage").Text("#usage"), "No model call has been counted")
}

func TestAMemberWithNoSecretIsNotOfferedASource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Team key", apptest.Key)

	tab := s.Browser(s.person(access.Member)).Open("/credential-sources")

	assert.False(t, tab.Has("#create-source"))
	assert.Contains(t, tab.Text("main"), "a Secret that you can use")
}

func TestTheOverviewChartsUsageAndWarnsOfBudgets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.Agent("Triage")
	tab := s.Browser(s.Admin).Open("/agents/" + a.ID)
	assert.False(t, tab.Has("#usage"), "it holds its own key")
	for _, model := range []string{"<b>owl", "wren"} {
		require.NoError(t, s.Usage.Record(t.Context(), s.Namespace, a.ID, model, usage.Tokens{Input: 4000, Output: 500}))
	}

	tab.Reload().Fill("Monthly budget", "10k").Press("Save budget")

	assert.Contains(t, tab.Text("#usage svg title"), "8,000 in, 1,000 out")
	assert.Equal(t, []string{"wren", "<b>owl"}, tab.Texts("#usage-table code"))
	assert.Contains(t, tab.Text("#budget-used"), "9,000 of the monthly budget of 10,000")
	assert.Contains(t, tab.Text("main .notice"), "This Agent has used 80% or more")

	tab.Open("/namespaces/"+s.Namespace).Fill("Monthly budget", "9000").Press("Save budget")
	assert.Contains(t, tab.Text("main .notice"), "This Namespace has spent")
	viewer := s.Browser(s.person(access.Viewer)).Open("/agents/" + a.ID)
	assert.Contains(t, viewer.Text("main .notice"), "This Agent's Namespace has spent")
	assert.False(t, viewer.Has("#budget-form"))
}

func TestABudgetIsReadAsPeopleWriteIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.Admin).Open("/namespaces/" + s.Namespace)
	save := func(typed string) { tab.Fill("Monthly budget", typed).Press("Save budget") }

	for _, typed := range []string{" 2500000 ", "2,500,000", "2.500.000", "2\u202f500\u202f000", "2.5M", "2500 k"} {
		save(typed)
		assert.Equal(t, "2,500,000", tab.Value("Monthly budget"), typed)
	}
	for _, typed := range []string{"lots", "0", "-5", "2,5", "1.5", "99999999999999999999"} {
		save(typed)
		assert.Equal(t, http.StatusUnprocessableEntity, tab.Status, typed)
		assert.Contains(t, tab.Error("Monthly budget"), "whole number")
		assert.Equal(t, typed, tab.Value("Monthly budget"))
	}
	assert.Equal(t, 1, s.Count("budgets WHERE monthly_tokens = 2500000"))
	save("")
	assert.Zero(t, s.Count("budgets"))
}
