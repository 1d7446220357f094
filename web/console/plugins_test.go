package console_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/plugin"
)

func (s site) secretOfServer(id string) string {
	s.t.Helper()
	server, err := s.Servers.Find(s.t.Context(), s.Namespace, id)
	require.NoError(s.t, err)
	return server.SecretID
}

func TestPluginsThatCouldNotWorkAreRefusedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, c := range []struct{ harness, typed, message string }{
		{"Codex", `{"` + chatgpttest.Plugin("mail").ID + `": {enabled: true}}`, "only with a service account token"},
		{"Codex", `{"memory-wiki": {enabled: true}}`, "cannot use OpenClaw plugins"},
		{"OpenClaw", `{"memory-wiki": {enabled: true, toolDefaults: {approval: "all_actions"}}}`, "cannot enforce"},
		{"OpenClaw", `{"no-such": {enabled: true}}`, "OpenClaw has no plugin"},
		{"OpenClaw", `{"memory-wiki": `, "line 1"},
	} {
		f := s.filledForm().pick(c.harness)
		f.Fill(pluginsJSON, c.typed).Fill(apiKey, apptest.Key)
		f.refused()

		assert.Regexp(t, "(?i)"+c.message, f.Error(pluginsJSON))
		assert.Equal(t, c.typed, f.Value(pluginsJSON))
		assert.True(t, f.Has("#plugins-json[open]"))
		assert.Zero(t, s.holdings())
	}
}

func TestAToolPolicyThatWouldSwitchCodexsPluginsOffIsRefusedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes, _ := s.notes("")
	f := s.filledForm().pick("Codex")
	f.Fill(configJSON, strings.Replace(f.Value(configJSON), "{", `{"tools": {"deny": ["nodes"]},`, 1))
	f.Fill(pluginsJSON, `{"`+notes+`": {enabled: true}}`).Fill(apiKey, apptest.Key)

	f.refused()
	assert.Contains(t, f.Error(configJSON), "while the Configuration has tools.deny")
	assert.Zero(t, s.holdings())

	f.Fill(pluginsJSON, `{"`+notes+`": {enabled: false}}`).Fill(apiKey, apptest.Key)
	f.create()
}

func TestTheDialogMarksAPluginOfAnotherHarnessAndCanRemoveIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm().openPlugins().add("memory-wiki").done().pick("Codex")

	d := f.openPlugins().press("Configured").show("memory-wiki")

	assert.Contains(t, d.Text("#plugin-unusable"), "cannot use OpenClaw plugins")
	assert.Equal(t, "None selected", d.press("Remove plugin").done().Text("#plugins-summary"))
}

func TestAServerIsRefusedToSomeoneWhoMayNotUseItsSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes, _ := s.notes("-private")
	member, key := s.person(access.Member), s.Secret("Shared key", apptest.Key).ID
	require.NoError(t, s.Access.Bind(t.Context(), member.ID, access.SecretUser, access.Secret(s.Namespace, key)))
	f := s.emptyForm(member)
	f.Fill(agentName, "Triage").Choose("Model", gpt.Name).Pick("#secret-" + key)

	d := f.openPlugins().add(notes)
	assert.False(t, d.Has("#plugin-tools"))
	assert.Contains(t, d.Text("#details-failure"), "Secret")
	d.done().refused()
	assert.Contains(t, f.Error(pluginsJSON), "“Notes-private” needs a Secret that you may not use")
	assert.Zero(t, s.Count("agents"))

	assert.Equal(t, plugin.Selections{notes: {}}, f.openPlugins().set("Plugin", "false").done().create().Plugins)
}

func TestGrantsAndThePluginsTabFollowTheEnabledServers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first, _ := s.notes("-first")
	second, _ := s.notes("-second")
	f := s.filledForm().openPlugins().add(first).press("#tool-erase").set("Use", "false").add(second).set("Plugin", "false").done()
	f.Fill(apiKey, apptest.Key)
	a := f.create()
	key := a.HarnessAuth.SecretID()
	assert.ElementsMatch(t, []string{key, s.secretOfServer(first)}, s.grantsOf(a))
	rows := f.Follow("Plugins").Text("#plugins tbody")
	assert.Regexp(t, `Notes-first\s*MCP server\s*Enabled\s*By default: On\s*erase: Off`, rows)
	assert.Regexp(t, `Notes-second\s*MCP server\s*Disabled`, rows)

	f.Press("Edit")
	edited := f.openPlugins().show(first).press("Remove plugin").show(second).set("Plugin", "true").done().create()
	assert.Equal(t, plugin.Selections{second: {Enabled: true}}, edited.Plugins)
	assert.ElementsMatch(t, []string{key, s.secretOfServer(second)}, s.grantsOf(a))

	s.edit(s.Admin, a).openPlugins().show(second).press("Remove plugin").done().create()
	assert.Equal(t, []string{key}, s.grantsOf(a))
	assert.Contains(t, f.Open("/agents/"+a.ID+"/plugins").Text("main"), "No plugins")
}
