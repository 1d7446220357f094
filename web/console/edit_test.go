package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
)

const saveMine = "Save mine instead"

// edit opens an Agent in the form.
func (s site) edit(author access.Actor, a agent.Agent) form {
	s.t.Helper()
	tab := s.Browser(author).Open("/agents/" + a.ID)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, tab.URL.String()+"/edit", nil)
	require.NoError(s.t, err)
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	return form{tab.Send(request), s}
}

func (s site) agentWith(auth *agent.HarnessAuth) agent.Agent {
	s.t.Helper()
	created, err := s.Agents.Create(s.t.Context(), s.Admin, s.Namespace, agent.Input{
		Name: "Triage", ConfigurationID: s.Configuration(apptest.Values(), nil).ID, Options: agent.Options{HarnessAuth: auth},
	})
	require.NoError(s.t, err)
	return created
}

func (s site) waitingFile(a agent.Agent, name string) string {
	s.t.Helper()
	files, err := s.Agents.InitialFiles(s.t.Context(), a)
	require.NoError(s.t, err)
	return files[name]
}

func TestAnEditChangesTheSameAgentAndItsGrantsFollow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, token := s.filledForm().create(), s.Secret("GitHub", "ghp-stored-9917").ID
	f := s.edit(s.Admin, a)
	assert.Equal(t, "Save changes", f.Text("#create"))
	f.Fill(agentName, "Scout")
	assert.Equal(t, "Scout", f.create().Name)
	assert.Equal(t, 1, s.configurationOf(a).Generation, "a rename leaves the Configuration alone")

	f = s.edit(s.Admin, a)
	f.Fill(configJSON, withGPT(needsToken)).Choose("Model", otherGPT.Name)
	assert.Equal(t, "openai/"+otherGPT.ID, f.sync().pick("#binding-GH-"+token).create().Model)
	assert.ElementsMatch(t, []string{a.HarnessAuth.SecretID(), token}, s.grantsOf(a))

	f = s.edit(s.Admin, a)
	f.Fill(configJSON, withGPT("")).Pick("Type a key").Fill(apiKey, wrongKey).Tick(keepKey, true)
	assert.Equal(t, []string{f.create().HarnessAuth.SourceID}, s.grantsOf(a))
	assert.Equal(t, agent.Through(s.idIn("credential_sources")), s.edit(s.Admin, a).create().HarnessAuth, "saving again registers no other")
	assert.Equal(t, a.ID, s.idIn("agents"))
	assert.Equal(t, a.ConfigurationID, s.idIn("configurations"))
	assert.Zero(t, s.Count("revisions"))
}

func TestAnEditThatFailsChangesNothingAndDiscardingItRemovesItsKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.filledForm().create()
	f := s.edit(s.Admin, a)
	f.Choose("Model", otherGPT.Name).Pick("Type a key").Fill(apiKey, wrongKey).Tick(keepKey, true)
	assert.Contains(t, f.failingAt(grantsStage).Text("#problems"), "The Agent was not changed")
	assert.Equal(t, 1, s.configurationOf(a).Generation)
	assert.Equal(t, []string{a.HarnessAuth.SecretID()}, s.grantsOf(a))

	assert.False(t, f.secondTab().Open("/agents").Has("#drafts"), "an edit is not listed as a new Agent")
	assert.Equal(t, otherGPT.ID, s.edit(s.Admin, a).Value("Model"), "unfinished edits are continued")

	assert.Equal(t, "Triage", f.Press("Discard my changes").Text("h1"))
	assert.Equal(t, oneAgent, s.holdings())
	assert.Equal(t, gpt.ID, s.edit(s.Admin, a).Value("Model"))
}

func TestEditingTakesUpdateOnTheAgentAndNotCreate(t *testing.T) {
	t.Parallel()
	m := teamIn(newSite(t))
	a := m.form().create()
	m.Exec(`UPDATE access_bindings SET role_id = ? WHERE role_id = ?`, access.Viewer, access.Member)
	require.Equal(t, http.StatusForbidden, m.emptyForm(m.member).Status)
	assert.Equal(t, http.StatusForbidden, m.edit(m.person(access.Viewer), a).Status)

	f := m.edit(m.member, a)
	f.Fill(agentName, "Scout").Choose("Model", otherGPT.Name)
	assert.Equal(t, "openai/"+otherGPT.ID, f.create().Model)

	f = m.edit(m.member, a)
	m.Exec(`DELETE FROM access_bindings WHERE scope_id = ?`, a.ID)
	assert.Equal(t, http.StatusForbidden, f.Fill(agentName, "Late").Press("#create").Status)
	assert.Equal(t, []string{"Scout"}, m.column(`SELECT name FROM agents`))
}

func TestAStaleEditShowsBothVersionsAndReplacesOnlyTheOneShown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, colleague := s.Agent("Triage"), s.Actor("Colleague", access.InstallationAdmin, access.Installation())
	theyEdit := func(label, text string) {
		theirs := s.edit(colleague, a)
		theirs.Fill(label, text)
		theirs.create()
	}
	f := s.edit(s.Admin, a)
	f.Choose("Model", otherGPT.Name).Fill("USER.md", "Ada")

	theyEdit("SOUL.md", "Calm")
	assert.Contains(t, f.refused(), "was changed after you opened this form")
	assert.Contains(t, f.Reload().Text("#conflict"), "-Calm")
	assert.Contains(t, f.Text("#conflict"), otherGPT.ID)
	assert.Equal(t, "Ada", f.Value("USER.md"))
	assert.Equal(t, "Calm", s.waitingFile(a, "SOUL.md"))

	theyEdit(agentName, "Scout")
	assert.Contains(t, f.Press(saveMine).Text("#conflict"), "-Name: Scout")
	f.Fill("SOUL.md", "Calm").Press(saveMine)
	assert.Equal(t, "Triage", f.shownAgent().Name)
	assert.Equal(t, "openai/"+otherGPT.ID, f.shownAgent().Model)
	assert.Equal(t, "Ada", s.waitingFile(a, "USER.md"))
}

func TestAFirstDeployIsInConflictOnlyWithAnEditOfTheFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, b := s.Agent("Triage"), s.Agent("Scout")
	settings, files := s.edit(s.Admin, a), s.edit(s.Admin, b)
	require.Nil(t, s.Deploy(a.ID).Error)
	require.Nil(t, s.Deploy(b.ID).Error)

	settings.Choose("Model", otherGPT.Name).Tick(deployNow, true)
	settings.create()
	assert.Nil(t, s.AwaitVersion(a.ID, settings.URL.Query().Get("revision")).Error)
	assert.Equal(t, otherGPT.ID, s.lastRequest().Model)
	assert.False(t, s.edit(s.Admin, a).Has("#workspace-files"))

	files.Fill(agentName, "Owl").Fill("SOUL.md", "Calm")
	files.refused()
	assert.Contains(t, files.Text("#conflict"), "can no longer change them")
	assert.Equal(t, "Calm", files.Value("SOUL.md"))
	files.Press(saveMine)
	assert.Equal(t, "Owl", files.shownAgent().Name)
}
