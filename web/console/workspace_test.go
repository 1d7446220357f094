package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/workspace"
	"berth/web/webtest"
)

const soul = "SOUL.md"

func (s site) openSoul(agentID string) *webtest.Tab {
	s.t.Helper()
	return s.Browser(s.Admin).Open("/agents/" + agentID).Follow("Workspace").Follow(soul)
}

func (s site) soulPath(agentID string) string { return s.AgentPath(agentID, "workspace", soul) }

func (s site) storedSoul(agentID string) string {
	s.t.Helper()
	text, err := os.ReadFile(s.soulPath(agentID))
	require.NoError(s.t, err)
	return string(text)
}

// rewriteSoul changes the file as the Agent would.
func (s site) rewriteSoul(agentID, text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(s.soulPath(agentID), []byte(text), 0o600))
}

func TestAFileSavedBeforeTheFirstDeployIsTheOneThatItWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.Agent("Triage")
	tab := s.openSoul(a.ID)
	require.Equal(t, workspace.Defaults()[soul], tab.Value(soul))

	tab.Fill(soul, "\nBe <b>brief</b>\n").Press("Save file")

	assert.Equal(t, "\nBe <b>brief</b>\n", tab.Value(soul))
	assert.NoDirExists(t, s.AgentPath(a.ID))
	s.Deploy(a.ID)
	assert.Equal(t, "\nBe <b>brief</b>\n", s.storedSoul(a.ID))
	assert.Equal(t, workspace.Defaults()["USER.md"], tab.Follow("USER.md").Value("USER.md"))
	assert.Equal(t, []string{soul}, s.column(`SELECT detail FROM audit_events WHERE action = 'save-file' AND outcome = 'succeeded'`))
}

func TestASaveOnAStaleCopyShowsBothVersionsAndLosesNeither(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	tab := s.openSoul(a.ID)
	s.rewriteSoul(a.ID, "The Agent's\r\n")

	tab.Fill(soul, "Mine\n").Press("Save file")

	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.Equal(t, []string{"-The Agent's", "+Mine"}, tab.Texts("#conflict .diff div")[1:])
	assert.Equal(t, "Mine\n", tab.Value(soul))
	assert.Equal(t, "The Agent's\r\n", s.storedSoul(a.ID))

	s.rewriteSoul(a.ID, "A later one\n")
	assert.Contains(t, tab.Press("Save mine instead").Text("#conflict"), "-A later one", "only the version shown may be replaced")

	tab.Press("Save mine instead")
	assert.Equal(t, "Mine\n", s.storedSoul(a.ID))
	assert.Equal(t, []string{"refused", "refused", "succeeded"}, s.column(`SELECT outcome FROM audit_events WHERE action = 'save-file' ORDER BY id`))
}

func TestAFileThatTheFormWouldRefuseStaysTyped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.Agent("Triage")
	fits := strings.Repeat("a\n", workspace.MaxFileSize/2)

	tab := s.openSoul(a.ID).Fill(soul, fits+"b").Press("Save file")

	assert.Contains(t, tab.Error(soul), "SOUL.md must be 64 KiB or smaller")
	assert.Equal(t, fits+"b", tab.Value(soul))
	assert.Equal(t, http.StatusOK, tab.Fill(soul, fits).Press("Save file").Status)
}

func TestWhatTheAgentPlantsInAFilesPlaceGetsAPlainMessage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, outside := s.RunningAgent("Triage"), filepath.Join(t.TempDir(), "outside")
	require.NoError(t, os.WriteFile(outside, []byte("Not the Agent's"), 0o600))
	path := s.soulPath(a.ID)

	for _, c := range []struct {
		plant   func() error
		message string
	}{
		{func() error { return os.Symlink(outside, path) }, "A link, a folder or a special file"},
		{func() error { return syscall.Mkfifo(path, 0o600) }, "A link, a folder or a special file"},
		{func() error { return os.WriteFile(path, make([]byte, 1<<20), 0o600) }, "too large to edit"},
		{func() error { return os.WriteFile(path, []byte("\xff"), 0o600) }, "no longer plain text"},
	} {
		require.NoError(t, os.Remove(path))
		tab := s.openSoul(a.ID)
		require.Empty(t, tab.Value(soul), "a missing file is empty")
		require.NoError(t, c.plant())

		assert.Contains(t, tab.Fill(soul, "Mine").Press("Save file").Text("#problems"), c.message)
		assert.Equal(t, "Mine", tab.Value(soul))
		assert.Contains(t, s.openSoul(a.ID).Text("#unreadable"), c.message)
	}
	kept, err := os.ReadFile(outside)
	require.NoError(t, err)
	assert.Equal(t, "Not the Agent's", string(kept))
}

func TestAKeyThatTheAgentCopiedIntoAFileIsMasked(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	s.rewriteSoul(a.ID, "My key is "+apptest.Key)
	s.StopAgent(a.ID)

	tab := s.openSoul(a.ID)

	assert.Equal(t, "My key is [redacted]", tab.Value(soul))
	assert.NotContains(t, tab.HTML, apptest.Key)
	tab.Fill(soul, "No key").Press("Save file")
	assert.Equal(t, "No key", s.storedSoul(a.ID))
}

func TestASaveWaitsForTheFirstDeployButNotForALaterOne(t *testing.T) {
	t.Parallel()
	driver := &apptest.Interceptor{}
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: driver.Install}})
	a := s.Agent("Triage")
	saveDuringDeploy := func(text string) *webtest.Tab {
		arrived, release := driver.Hold(apptest.BeforeStart)
		version, err := s.Deployments.Deploy(t.Context(), s.Admin, s.Namespace, a.ID)
		require.NoError(t, err)
		<-arrived
		tab := s.openSoul(a.ID).Fill(soul, text).Press("Save file")
		release()
		require.Nil(t, s.AwaitVersion(a.ID, version.ID).Error)
		return tab
	}

	tab := saveDuringDeploy("First")
	assert.Contains(t, tab.Text("#problems"), "Save again when it has ended")
	tab.Press("Save file")
	assert.Equal(t, "First", s.storedSoul(a.ID))

	saveDuringDeploy("Second")
	assert.Equal(t, "Second", s.storedSoul(a.ID))
}

func TestNoFileIsSavedIntoAnAgentThatIsBeingDeleted(t *testing.T) {
	t.Parallel()
	driver := &apptest.Interceptor{}
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{Adjust: driver.Install}})
	a := s.RunningAgent("Triage")
	tab := s.openSoul(a.ID)
	arrived, release := driver.Hold(apptest.BeforeTrash)
	defer release()
	_, err := s.Deletions.Request(t.Context(), s.Admin, s.Namespace, a.ID)
	require.NoError(t, err)
	<-arrived

	assert.Contains(t, tab.Fill(soul, "Too late").Press("Save file").Text("main"), "is being deleted")
	assert.Equal(t, workspace.Defaults()[soul], s.storedSoul(a.ID))
}

func TestAViewerIsOfferedOnlyTheTabsThatRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tab := s.Browser(s.person(access.Viewer)).Open("/agents/" + s.Agent("Triage").ID)

	assert.Equal(t, []string{"Overview", "Configuration", "Plugins", "Channels", "Authentication", "Repositories", "Versions", "Access"}, tab.Texts(".tabs a"))
	for _, name := range []string{"Configuration", "Plugins", "Channels"} {
		assert.False(t, tab.Follow(name).Has("main button"), name)
	}
	assert.False(t, tab.Follow("Authentication").Has("main .button"))
}
