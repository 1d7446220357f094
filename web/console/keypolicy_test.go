package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/provider"
)

func TestReplacingAValueOffersToRedeployOnlyTheAgentsThatHoldIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	source := s.Source("Team", provider.Target{Kind: provider.OpenAI})
	key := apptest.KeyFrom(s.Namespace, source.SecretID())
	holder := s.agentFrom("Holder", s.Configuration(apptest.Values(), nil), key)
	behind := s.agentFrom("Behind", s.Configuration(apptest.Values(), nil), agent.Through(source.ID))
	s.agentFrom("Never deployed", s.Configuration(apptest.Values(), nil), key)
	require.Nil(t, s.Deploy(holder.ID).Error)
	require.Nil(t, s.Deploy(behind.ID).Error)
	tab := s.Browser(s.Admin).Open("/agents/" + holder.ID + "/authentication").Follow("Replace the value")
	require.False(t, tab.Has("#outdated"))

	tab.Fill("New value", apptest.Key).Press("Replace value")

	assert.Equal(t, []string{"Holder"}, tab.Texts("#outdated a"))
	assert.False(t, s.Browser(s.person(access.Viewer)).Open("/secrets/"+source.SecretID()).Has("#outdated button"))
	s.switchModel(holder, otherGPT.ID)
	assert.Contains(t, tab.Reload().Text("#outdated"), "also brings its undeployed changes")

	assert.Equal(t, "Key of source Team", tab.Press("Redeploy").Text("h1"))
	s.AwaitStatus(holder.ID, agent.Running)
	assert.False(t, tab.Reload().Has("#outdated"))
}

func TestAnAdministratorIssuesAnAccountWhichIsThenMarked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Plain", apptest.Key)
	tab := s.Browser(s.Admin).Open("/secrets")

	tab.Fill("Secret name for the account", "Build bot").Press("Issue account")
	assert.NotEmpty(t, tab.Error("Token"))
	assert.Equal(t, []string{"issue-account"}, attributes(tab.Find("dialog[open]"), "id"))

	tab.Fill("Token", wrongKey).Press("Issue account")
	assert.Equal(t, "Build bot Issued account", tab.Text(".page-header .row > *"))
	assert.NotContains(t, tab.HTML, wrongKey)

	tab = s.Browser(s.person(access.Builder)).Open("/secrets")
	assert.Equal(t, []string{"Build bot Issued account", "Plain"}, tab.Texts("#results td:first-child"))
	assert.False(t, tab.Has("#issue-account"))
}

func TestANamespaceCanKeepKeysFromEveryAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const policy = "Keep keys from every Agent"
	a, page := s.Agent("Triage"), "/namespaces/"+s.Namespace
	assert.True(t, s.Browser(s.person(access.Viewer)).Open(page).Locked(policy))

	tab := s.Browser(s.Admin).Open(page).Tick(policy, true).Press("Save key policy")

	assert.True(t, tab.Input(policy).Is("[checked]"))
	assert.Contains(t, s.Browser(s.Admin).Open("/agents/"+a.ID).Press("Deploy").Text("main"), "Use a Credential Source")
	assert.False(t, tab.Tick(policy, false).Press("Save key policy").Input(policy).Is("[checked]"))
}
