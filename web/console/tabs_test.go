package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/provider"
	"berth/internal/secret"
)

// switchModel saves another model for an Agent, and deploys nothing.
func (s site) switchModel(a agent.Agent, id string) {
	s.t.Helper()
	_, err := s.Agents.UpdateConfiguration(s.t.Context(), s.Admin, s.Namespace, a.ConfigurationID, configuration.Patch{
		ExpectedGeneration: s.configurationOf(a).Generation,
		Values:             fmt.Appendf(nil, `{"agents":{"defaults":{"model":"openai/%s"}}}`, id),
	})
	require.NoError(s.t, err)
}

func (s site) rebind(a agent.Agent, auth *agent.HarnessAuth) {
	s.t.Helper()
	_, err := s.Agents.Update(s.t.Context(), s.Admin, s.Namespace, a.ID, agent.Patch{HarnessAuth: &auth})
	require.NoError(s.t, err)
}

func (s site) agentFrom(name string, config configuration.Configuration, auth *agent.HarnessAuth) agent.Agent {
	s.t.Helper()
	a, err := s.Agents.Create(s.t.Context(), s.Admin, s.Namespace, agent.Input{Name: name, ConfigurationID: config.ID, Options: agent.Options{HarnessAuth: auth}})
	require.NoError(s.t, err)
	return a
}

func TestTheConfigurationTabMarksWhatIsNotDeployed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	tab := s.Browser(s.Admin).Open("/agents/" + a.ID + "/configuration")
	require.False(t, tab.Has("#undeployed"))

	s.switchModel(a, otherGPT.ID)

	assert.Contains(t, tab.Follow("Overview").Texts(".facts code"), gpt.ID, "the Overview tells what runs")
	tab.Follow("See the changes")
	assert.Equal(t, `- "model": "openai/`+gpt.ID+`"`, tab.Text(`#undeployed .diff [data-tone=bad]`))
	assert.Equal(t, `+ "model": "openai/`+otherGPT.ID+`"`, tab.Text(`#undeployed .diff [data-tone=good]`))
	assert.Contains(t, tab.Texts(".facts code"), otherGPT.ID)
	assert.Equal(t, "Triage", tab.Press("Edit").Value(agentName))
}

func TestABoundSecretIsNamedOnlyToThoseWhoMayReadIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	values := `{"agents":{"defaults":{"model":"openai/` + gpt.ID + `"}},"env":{"vars":{"T":"${TRACKER}"}}}`
	config := s.Configuration([]byte(values), map[string]string{"TRACKER": s.Secret("Tracker token", wrongKey).ID})
	a := s.agentFrom("Triage", config, agent.Through(s.Source("Team source", provider.Target{Kind: provider.OpenAI}).ID))
	page := "/agents/" + a.ID + "/configuration"

	tab := s.Browser(s.Admin).Open(page)
	assert.Equal(t, []string{"TRACKER", "Tracker token"}, tab.Texts("#bindings td"))
	assert.Contains(t, tab.Text("#json"), `"T": "${TRACKER}"`)
	assert.NotContains(t, tab.HTML, wrongKey)

	tab = s.Browser(s.Actor("Guest", access.Operator, access.Agent(s.Namespace, a.ID))).Open(page)
	assert.Equal(t, []string{"TRACKER", "A Secret that you cannot see"}, tab.Texts("#bindings td"))
	assert.Contains(t, tab.Follow("Authentication").Text("#bound"), "A Credential Source that you cannot see")
	assert.NotContains(t, tab.HTML+tab.Follow("Overview").HTML, "Team source")
	assert.Zero(t, s.Count(`audit_events WHERE outcome = 'refused'`))
}

func TestARenameIsRefusedInItsDialog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Agent("Taken")
	tab := s.Browser(s.Admin).Open("/agents/" + s.Agent("Triage").ID + "/configuration")

	tab.Fill(agentName, "taken").Press("Save name")

	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.True(t, tab.Has("dialog#rename[open]"))
	assert.NotEmpty(t, tab.Error(agentName))
	assert.Equal(t, "taken", tab.Value(agentName))
	assert.Equal(t, `<b>&"`, tab.Fill(agentName, ` <b>&" `).Press("Save name").Text("h1"))
}

func TestEachMethodIsDescribedOnBothTabs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	key := s.Secret("Team key", apptest.Key)
	account, err := s.Secrets.IssueAccount(t.Context(), s.Admin, s.Namespace, secret.Input{Name: "Build bot", Value: apptest.Key})
	require.NoError(t, err)
	source, signIn := s.Source("Team source", provider.Target{Kind: provider.OpenAI}), s.ChatGPTSource()
	codex := fmt.Appendf(nil, `{"agents":{"defaults":{"model":"openai/%s","models":{"openai/%[1]s":{"agentRuntime":{"id":"codex"}}}}}}`, gpt.ID)

	for _, c := range []struct {
		auth        *agent.HarnessAuth
		named, hold string
	}{
		{nil, "No key", "No"},
		{apptest.KeyFrom(s.Namespace, key.ID), "API key Team key", "Yes"},
		{&agent.HarnessAuth{Method: agent.MethodAccessToken, Source: &key.Ref}, "Service account token Team key", "Yes"},
		{&agent.HarnessAuth{Method: agent.MethodAccessToken, Source: &account.Ref}, "Issued account Build bot", "Yes"},
		{agent.Through(source.ID), "Credential Source Team source", "No"},
		{agent.Through(signIn.ID), "ChatGPT sign-in " + signIn.Name, "No"},
	} {
		tab := s.Browser(s.Admin).Open("/agents/" + s.agentFrom(c.named, s.Configuration(codex, nil), c.auth).ID)
		assert.Subset(t, tab.Texts(".facts dd"), []string{"Codex", "Dedicated"})
		assert.NotContains(t, tab.Text("#overview"), "OpenClaw")
		assert.Contains(t, strings.ReplaceAll(tab.Text(".facts"), " ", ""), strings.ReplaceAll(c.named, " ", ""))

		assert.Contains(t, tab.Follow("Authentication").Text("#bound dd"), c.named+" "+c.hold)
		assert.NotContains(t, tab.HTML, apptest.Key)
	}
}

func TestTheAuthenticationTabShowsWhatRunsBesideWhatIsSaved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	tab := s.Browser(s.Admin).Open("/agents/" + a.ID + "/authentication")
	require.False(t, tab.Has("#in-use"))

	s.rebind(a, apptest.KeyFrom(s.Namespace, s.Secret("Next key", apptest.Key).ID))

	assert.Equal(t, "Next key", tab.Reload().Text("#bound dd a"))
	assert.Equal(t, "Key of Triage", tab.Text("#in-use dd a"))
	assert.True(t, tab.Press("Edit").Has("#agent-form"))
}

func TestRecentEventsTellAViewerOfChangesAndOfNothingElse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, viewer := s.RunningAgent("Triage"), s.person(access.Viewer)
	s.Agent("Other")
	s.Say(a.ID, "hello")
	s.switchModel(a, otherGPT.ID)
	s.openSoul(a.ID).Fill(soul, "Be brief").Press("Save file")
	_, err := s.Deployments.Stop(t.Context(), viewer, s.Namespace, a.ID)
	require.Error(t, err)
	s.StopAgent(a.ID)

	tab := s.Browser(viewer).Open("/agents/" + a.ID)

	assert.Equal(t, []string{"Stopped", "Saved SOUL.md", "Settings edited", "Deploy of Version 1", "Created"}, tab.Texts("#recent li > :first-child"))
	assert.Contains(t, tab.Text("#recent li:first-child"), s.Admin.Name)
}

func TestRecentEventsSayWhoRestoredAndTransferredAnAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, heir := s.Agent("Triage"), s.person(access.Member)
	s.DeleteAgent(a.ID)
	tab := s.Browser(s.Admin).Open("/trash").Follow("Restore").Press("Restore Agent")
	require.NoError(t, s.IAM.Transfer(t.Context(), s.Admin, access.Agent(s.Namespace, a.ID), heir.ID))

	assert.Equal(t, []string{"Ownership transferred", "Restored from the trash", "Created"}, tab.Reload().Texts("#recent li > :first-child"))
}

func TestAnOwnerFollowsTheirFinishedDeletionWithoutARefusalOnRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.Agent("Triage")
	owner := s.Actor("Owner", access.Owner, access.Agent(s.Namespace, a.ID))
	tab := s.Browser(owner).Open("/agents/" + a.ID).Follow("Delete").Press("Delete Agent")
	s.AwaitDeletion(a.ID)

	for _, page := range []string{"", "/chat", "/configuration", "/workspace", "/versions"} {
		assert.Equal(t, "Deleted", tab.Open("/agents/"+a.ID+page+"?namespace="+s.Namespace).Text("#agent-status"), page)
	}
	assert.Zero(t, s.Count(`audit_events WHERE outcome = 'refused' AND actor_id = ?`, owner.ID))
}
