package deletion_test

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
	"berth/internal/naming"
	"berth/internal/plugin"
	"berth/internal/provider"
	"berth/internal/repository"
	"berth/web/api/apitest"
)

// contents returns every path beneath dir, with its mode, its time and its bytes.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		bytes, _ := os.ReadFile(path) // A directory has none.
		found[path] = info.Mode().String() + info.ModTime().String() + string(bytes)
		return nil
	}))
	return found
}

func TestDeletingThenDeletedThenMissing(t *testing.T) {
	t.Parallel()
	s := serve(t)
	throughEachDoor(t, func(t *testing.T, open func(site) door) {
		door, a := open(s), s.RunningAgent(t.Name())
		trashing, trash := s.driver.Hold(apptest.BeforeTrash)

		for range 2 {
			status, message := door.ask(a.ID, false)
			require.Zero(t, status, message)
			<-trashing
			assert.Equal(t, deletion.Running, door.read(a.ID).State)
		}
		trash()

		s.AwaitDeletion(a.ID)
		assert.Equal(t, deletion.Progress{State: deletion.Deleted}, door.read(a.ID))
		assert.Equal(t, 1, s.Count(`river_job WHERE args ->> 'work' = 'delete' AND args ->> 'subject' = ?`, a.ID))
		s.AssertVacated(a.ID, s.driver.Ports(a.ID)...)
		s.AssertDisarmed(a)
		for _, missing := range []string{a.ID, naming.NewID("agt"), "../x"} {
			status, message := door.ask(missing, false)
			assert.Equal(t, http.StatusNotFound, status)
			assert.Contains(t, message, "no such Agent")
		}
	})
}

func TestAForeignDirectoryStaysWhileBerthsRecordCanGo(t *testing.T) {
	t.Parallel()
	s := serve(t)
	throughEachDoor(t, func(t *testing.T, open func(site) door) {
		door, a := open(s), s.RunningAgent(t.Name())
		s.api().Delete("/agents/"+a.ID+"?recordOnly=true").Refused(fault.ResourceConflict, "/recordOnly")
		require.NoError(t, os.RemoveAll(s.AgentPath(a.ID)))
		s.occupy(a.ID)
		before := contents(t, s.AgentPath(a.ID))

		status, message := door.ask(a.ID, false)

		assert.Equal(t, http.StatusConflict, status)
		assert.Contains(t, message, deletion.NotManaged("directory "+s.AgentPath(a.ID)))
		s.api().Delete("/agents/"+a.ID+"?force=true").Refused(fault.AgentNotManaged, "/recordOnly")
		s.AwaitStatus(a.ID, agent.Running)

		status, message = door.ask(a.ID, true)
		require.Zero(t, status, message)
		assert.Equal(t, deletion.Deleted, s.AwaitDeletion(a.ID).State)
		assert.Empty(t, harnesstest.Processes(t, a.ID))
		door.purge(a.ID)
		assert.Zero(t, s.AwaitPurge(a.ID))
		assert.Equal(t, before, contents(t, s.AgentPath(a.ID)))
	})
}

func TestADirectoryThatTurnsForeignMidwayBlocksUntilOnlyTheRecordIsRemoved(t *testing.T) {
	t.Parallel()
	s := serve(t)
	a := s.Agent("Triage")
	remove := s.driver.At(apptest.BeforeStop, func(context.Context) error { return os.MkdirAll(s.AgentPath(a.ID), 0o700) })
	assert.Equal(t, deletion.NotManaged("directory "+s.AgentPath(a.ID)), s.DeleteAgent(a.ID).Failure)
	remove()

	s.Browser(s.Admin).Open("/agents/" + a.ID).Press("Retry deletion").Press("Remove only Berth's record")

	assert.Equal(t, deletion.Deleted, s.AwaitDeletion(a.ID).State)
	assert.DirExists(t, s.AgentPath(a.ID))
}

func TestAHandRunAgentIsListedAndNeverTouched(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "my openclaw")
	require.NoError(t, errors.Join(
		os.MkdirAll(filepath.Join(home, "agents", "retired", "agent"), 0o700),
		os.WriteFile(filepath.Join(home, "openclaw.json"), []byte(`{agents: {entries: {work: {name: "Day job"}, triage: {},}}} // Mine`), 0o600)))
	before := contents(t, home)
	s := serve(t, func(parts *app.Parts) { parts.OpenClawHome = home })
	s.Agent("Triage")
	neighbour := s.Actor("Namespace admin", access.NamespaceAdmin, access.Namespace(s.Namespace))
	command := "berth import '" + home + "' --name work"

	throughEachDoor(t, func(t *testing.T, open func(site) door) {
		for _, name := range []string{"work", "day JOB"} {
			status, message := open(s).ask(name, false)
			assert.Equal(t, http.StatusConflict, status)
			assert.Contains(t, message, command)
		}
		status, _ := open(s).ask("triage", false)
		assert.Equal(t, http.StatusNotFound, status, "the name is not the hand-run agent's alone")
	})
	s.api().Delete("/agents/retired?force=true").Refused(fault.AgentNotImported)
	s.api().WithKey(s.APIKey(neighbour)).Delete("/agents/work").Refused(fault.NotFound)

	assert.Equal(t, command, apitest.New(t, s.URL).WithKey(s.APIKey(s.Admin)).Get("/openclaw-home").Text("data.agents.2.importCommand"))
	assert.Equal(t, []string{"retired", "triage", "Day job"}, s.Browser(s.Admin).Open("/agents").Texts("#hand-run strong"))
	assert.False(t, s.Browser(neighbour).Open("/agents").Has("#hand-run"))
	assert.Equal(t, []string{"Triage"}, s.api().Get("/agents").Each("name"))
	assert.Equal(t, before, contents(t, home))
}

func TestADeletionWaitsForTheDatabase(t *testing.T) {
	t.Parallel()
	s := serve(t)
	a, other := s.RunningAgent("Triage"), s.Agent("Other")
	api, console := s.api(), doors["console"](s)
	trashed, proceed := s.driver.Hold(apptest.AfterTrash)
	api.Delete("/agents/" + a.ID).Expect(http.StatusAccepted)
	<-trashed

	mend := s.breakDatabase()
	proceed()

	s.AwaitLog("job waits for an outage")
	assert.NotContains(t, api.Delete("/agents/"+other.ID).Refused(fault.DependencyUnavailable), "readonly")
	status, _ := console.ask(other.ID, false)
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Equal(t, deletion.Running, console.read(a.ID).State)
	mend()
	assert.Equal(t, deletion.Deleted, s.AwaitDeletion(a.ID).State)
	s.AwaitStatus(other.ID, agent.NotDeployed)
}

func TestAWorktreesDeletionAnswersThatTheDatabaseIsAwayAndGoesOn(t *testing.T) {
	c := startCoding(t)
	w, api := c.worktree("Fix"), c.api()
	mend := make(chan func(), 1)
	remove := c.driver.At(apptest.BeforeStopGroup, func(context.Context) error {
		if len(mend) == 0 {
			mend <- c.breakDatabase()
		}
		return nil
	})

	assert.Contains(t, api.Delete("/agents/"+c.agent.ID+"/worktrees/"+w.ID).Refused(fault.DependencyUnavailable), "database")

	remove()
	(<-mend)()
	assert.Equal(t, deletion.Deleted, c.AwaitWorktreeDeletion(c.agent.ID, w.ID).State)
	assert.Empty(t, c.PartsOf(w))
}

func TestWhatIsInUseRefusesDeletionAndNamesItsUsers(t *testing.T) {
	t.Parallel()
	s := serve(t)
	source := s.Source("Gateway", provider.Target{Kind: provider.OpenAI})
	server, repo := s.MCPServer("Notes", s.Provider.URL, "notes-token"), s.Repository("api", s.Provider.URL+"/api.git")
	tracker := s.Secret("Tracker", "tracker-value")
	a, err := s.Agents.Create(t.Context(), s.Admin, s.Namespace, agent.Input{
		Name: "Triage", ConfigurationID: s.Configuration(apptest.Values(), map[string]string{"TRACKER": tracker.ID}).ID,
		Options: agent.Options{HarnessAuth: agent.Through(source.ID), Plugins: plugin.Selections{server.ID: {Enabled: true}}},
	})
	require.NoError(t, err)
	s.SetRepositories(a.ID, repository.Read, "api")
	api := s.api()
	used := []string{"/secrets/" + tracker.ID, "/credential-sources/" + source.ID, "/mcp-servers/" + server.ID, "/repositories/" + repo.ID}

	for _, path := range append(used, "/configurations/"+a.ConfigurationID) {
		assert.Contains(t, api.Delete(path).Refused(fault.ResourceConflict), "Agent “Triage”", path)
	}
	assert.Contains(t, api.Delete("/secrets/"+repo.SecretID()).Refused(fault.ResourceConflict), "Repository “api”")
	assert.Contains(t, api.Delete("").Refused(fault.NamespaceNotEmpty), "Agent “Triage”")

	s.DeleteAgent(a.ID)
	for _, path := range used {
		api.Delete(path).Expect(http.StatusNoContent)
	}
}
