package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/workspace"
	"berth/web/webtest"
)

func TestTheSectionsComeInOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.compatibleForm(s.Admin)

	assert.Equal(t, []string{
		"name", "provider", "base-url", "harness", "auth-method", "key-source", "api-key", "keep-key", "manual-model", "execution-mode",
		"plugins", "advanced", "fallbacks", "configuration", "reset-template", "file-agents", "file-soul", "file-identity", "file-user", "deploy-now",
	}, attributes(f.Find("input:not([type=hidden], [type=radio]), select, textarea, #harness, #auth-method, #key-source, #advanced, #reset-template"), "id"))
	assert.False(t, f.Has("#advanced[open]"))
}

func TestTheSummaryFollowsTheForm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.emptyForm(s.Admin)
	f.HTMX = true
	assert.Equal(t, []string{"A name", "An API key", "A model"}, f.Texts("#needed li"))

	f.Fill(agentName, "Triage").Choose("Model", gpt.Name)
	assert.Equal(t, []string{"An API key"}, f.sync().Texts("#needed li"))
	assert.Contains(t, f.Text("#summary"), "Triage")
	assert.Contains(t, f.Text("#summary"), gpt.ID)
	assert.False(t, f.Has("nav"), "a change is answered with the form alone")

	f.Fill(apiKey, apptest.Key)
	assert.Contains(t, f.sync().Text("#needed"), "Nothing is missing")
	assert.Zero(t, s.holdings())
}

func TestANameAKeyAndAModelSaveAnAgentAndStartNothing(t *testing.T) {
	t.Parallel()
	for name, htmx := range map[string]bool{"full pages": false, "htmx": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSiteWith(t, webtest.Options{Prefix: "/tools/agents"})
			f := s.filledForm()
			f.HTMX = htmx
			created := f.create()

			assert.Equal(t, "/tools/agents/console/agents/"+created.ID, f.URL.Path)
			assert.Equal(t, "draft", f.URL.Query().Get("revision"))
			assert.Equal(t, "openai/"+gpt.ID, created.Model)
			assert.Equal(t, apptest.Key, s.secretValue(created.HarnessAuth.SecretID()))
			assert.Equal(t, oneAgent, s.holdings())
			assert.Equal(t, agent.NotDeployed, created.Runtime.Status)
			assert.Zero(t, s.Count("revisions"))
			assert.Empty(t, s.Runtime.Launches())
			assert.Empty(t, s.Provider.Requests(), "testing the connection is optional")
			assert.False(t, f.Open("/agents").Has("#drafts"))
		})
	}
}

func TestNamesAreSavedAndShownAsTyped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	names := []string{"翻译助手", "Помощник", "🦀", "../x", "-rf", `<b>&"`}
	var f form
	for _, name := range names {
		f = s.filledForm()
		f.Fill(agentName, name)
		assert.Equal(t, name, f.sync().Value(agentName))
		f.Fill(apiKey, apptest.Key)
		assert.Equal(t, name, f.create().Name)
		assert.Equal(t, name, f.Text("h1"))
		assert.Equal(t, name+" key", f.Follow(name+" key").Text("h1"))
	}
	assert.ElementsMatch(t, names, f.Open("/agents").Texts("#results td a"))
	assert.NotContains(t, f.HTML, "<b>")
}

func TestAllFourFilesAreStagedApartFromTheConfiguration(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.filledForm()
	f.Fill("IDENTITY.md", "\ufeff\nI am Owl\nthe second\n").Fill("USER.md", "")
	created := f.create()

	want := workspace.Defaults()
	want["IDENTITY.md"], want["USER.md"] = "\nI am Owl\nthe second\n", ""
	staged, err := s.Agents.InitialFiles(t.Context(), created)
	require.NoError(t, err)
	assert.Equal(t, want, staged)
	assert.NotContains(t, string(s.configurationOf(created).Values), "Owl")
}

func TestARefusalKeepsEveryEntryAndListsEveryProblem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Agent("Triage")
	before := s.holdings()
	typed := map[string]string{
		agentName:  "triage",
		configJSON: "{gateway: {port: 'high'}}",
		"SOUL.md":  strings.Repeat("x", workspace.MaxFileSize+1),
		"USER.md":  "Ada\nin Leeds",
	}
	f := s.emptyForm(s.Admin)
	for label, text := range typed {
		f.Fill(label, text)
	}
	problems := f.refused()

	assert.ElementsMatch(t, []string{"#name", "#api-key", "#model", "#configuration", "#file-soul"}, attributes(f.Find("#problems li a"), "href"))
	for label, message := range map[string]string{
		agentName: "already named", apiKey: "Enter an API key", "Model": "Choose a model", configJSON: "gateway.port", "SOUL.md": "SOUL.md must be 64 KiB",
	} {
		assert.Contains(t, f.Error(label), message)
		assert.Contains(t, problems, message)
	}
	for label, text := range typed {
		assert.Equal(t, text, f.Value(label))
	}
	assert.Equal(t, []string{"advanced", "file-soul-section"}, attributes(f.Find("#agent-form details[open]"), "id"))
	assert.Equal(t, "problems", f.focus())
	assert.True(t, strings.HasPrefix(f.Text("title"), "Error:"))
	assert.Contains(t, problems, f.Header.Get("X-Request-Id"))
	assert.Equal(t, before, s.holdings())
}

func TestMendingOneProblemLeavesTheOthersMarked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.emptyForm(s.Admin)
	f.refused()

	f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key)
	f.sync()
	assert.Empty(t, f.Error(agentName))
	assert.Empty(t, f.Error(apiKey))
	assert.Contains(t, f.Error("Model"), "Choose a model")
}

func TestFileLimitsCountLFLineEnds(t *testing.T) {
	t.Parallel()
	f := newSite(t).filledForm()
	f.Fill("AGENTS.md", strings.Repeat("x\n", workspace.MaxFileSize/2))
	assert.Equal(t, "Triage", f.create().Name)
}

func TestAViewerGetsNoForm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	f := s.emptyForm(s.person(access.Viewer))

	assert.Equal(t, http.StatusForbidden, f.Status)
	assert.Contains(t, f.Text("main"), "permission “create”")
	assert.False(t, f.Has("#agent-form"))
}

func TestTheSummaryDoesNotCallARefusedFormComplete(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Agent("Triage")
	f := s.emptyForm(s.Admin)
	f.Fill(agentName, "Triage").Fill(apiKey, apptest.Key).Choose("Model", gpt.Name)

	assert.Contains(t, f.refused(), "already named")

	assert.NotContains(t, f.Text("#needed"), "Nothing is missing")
	assert.Equal(t, []string{"#name"}, attributes(f.Find("#needed a"), "href"))
}
