package importing_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/importing"
	"berth/internal/remote"
	"berth/internal/terminal"
)

func TestTheCommandPreviewsImportsAndSaysHowToRename(t *testing.T) {
	s := newSite(t)
	t.Setenv(remote.KeyVariable, s.APIKey(s.Admin))
	dir := onDisk(t, sample())
	run := func(command remote.Import) (string, error) {
		var out, log strings.Builder
		command.URL, command.Path = s.URL, dir
		err := command.Run(t.Context(), terminal.New(strings.NewReader(""), &out, &log))
		assert.NotContains(t, out.String()+log.String(), "SECRET-")
		return out.String(), err
	}

	shown, err := run(remote.Import{DryRun: true})
	require.NoError(t, err)
	assert.Regexp(t, `Day job +work +anthropic/claude-sonnet-5 +ANTHROPIC_API_KEY \(imported\) +telegram \(work\) +1 `, shown)
	assert.Contains(t, shown, "gateway.port, gateway.auth\n")
	assert.Contains(t, shown, "agents/main/sessions (main)")
	assert.Zero(t, s.holdings())

	shown, err = run(remote.Import{})
	require.NoError(t, err)
	assert.Contains(t, shown, "Imported “Zoë”")
	assert.Contains(t, shown, importing.StopFirst)

	_, err = run(remote.Import{})
	assert.True(t, fault.Is(err, fault.ResourceConflict))
	require.ErrorContains(t, err, "such as “Day job (imported)”, with --agent work=NAME")

	again := remote.Import{Agent: []string{"work=Office, again"}}
	again.JSON = true
	shown, err = run(again)
	require.NoError(t, err)
	var report importing.Report
	require.NoError(t, json.Unmarshal([]byte(shown), &report))
	assert.Equal(t, 1, s.Count(`agents WHERE id = ? AND name = 'Office, again'`, report.Agents[0].ID))
	assert.Equal(t, [4]int{3, 3, 5, 2}, s.holdings())
	assert.Equal(t, sample(), readAll(t, dir))
}

func TestTheConsoleImportsPastedSettingsWithoutShowingTheirKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Agent("main")
	const label, settings = "The text of openclaw.json", `{agents: {defaults: {model: "openai/x"}}, models: {providers: {openai: {apiKey: "` + openAIKey + `"}}}}`
	tab := s.Browser(s.Admin).Open("/agents").Follow("Import")
	showsNoKey := func() {
		page, err := tab.Find("html").Html()
		require.NoError(t, err)
		assert.NotContains(t, page, "SECRET-")
	}

	tab.Fill(label, settings+"\n}").Press("Preview import")
	assert.Contains(t, tab.Error(label), "openclaw.json, line 2")
	showsNoKey()

	tab.Fill(label, settings).Press("Preview import")
	assert.Equal(t, "main (imported)", tab.Value("Agent name"))
	showsNoKey()
	held := tab.Find("[name=held]").AttrOr("value", "")
	_, err := s.Imports.Held(s.Nobody("Someone else"), held)
	require.ErrorContains(t, err, "can no longer be opened")

	tab.Fill("Agent name", "MAIN").Press("Import")
	assert.Contains(t, tab.Error("Agent name"), "already named")
	assert.Equal(t, "MAIN", tab.Value("Agent name"))
	tab.Fill("Agent name", "Second").Press("Import")
	assert.Equal(t, "Second", tab.Text("h1"))
}

func TestOnlyAnInstallationAdminImportsTheHomeThatBerthWasGiven(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Legacy.Dir = onDisk(t, sample())

	member := s.Browser(s.Actor("Member", access.NamespaceAdmin, access.Namespace(s.Namespace)))
	assert.Equal(t, http.StatusForbidden, member.Open("/import/hand-run").Status)

	tab := s.Browser(s.Admin).Open("/agents").Follow("Import Day job").Press("Import")
	assert.Equal(t, "Day job", tab.Text("h1"))
	assert.Equal(t, 1, s.Count("agents"))
	assert.Equal(t, sample(), readAll(t, s.Legacy.Dir))
}
