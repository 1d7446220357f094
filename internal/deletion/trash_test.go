package deletion_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/harness/harnesstest"
	"berth/internal/plugin"
	"berth/internal/provider"
	"berth/internal/repository"
	"berth/internal/usage"
	"berth/web/api/apitest"
)

func TestARestoredAgentHasAllThatItHadAndDeploys(t *testing.T) {
	c := startCoding(t)
	id, target := c.agent.ID, access.Agent(c.Namespace, c.agent.ID)
	w := c.worktree("Fix")
	turn, err := c.Worktrees.Prompt(t.Context(), c.Admin, c.Namespace, id, w.ID, chat.Input{Message: "begin"})
	require.NoError(t, err)
	_, err = c.Worktrees.Follow(t.Context(), c.Admin, c.Namespace, id, w.ID, turn, func(chat.Turn) {})
	require.NoError(t, err)
	c.in(w.Directory, `commit Only here; echo draft >notes.md; echo private >../../memory.md`)
	c.Say(id, "remember this")
	_, err = c.Usage.SetBudget(t.Context(), c.Admin, target, 5000)
	require.NoError(t, errors.Join(err, c.Usage.Record(t.Context(), c.Namespace, id, "owl", usage.Tokens{Input: 7})))
	operator := c.Actor("Operator", access.Operator, target)
	token, err := c.Agents.Token(t.Context(), id)
	require.NoError(t, err)
	c.StopAgent(id)
	before := keptRows(t, c.Berth)
	require.Equal(t, deletion.Deleted, c.DeleteAgent(id).State)
	assert.Zero(t, c.Count(`trashed_rows WHERE instr(content, ?) OR instr(content, ?)`, token, apptest.Key))

	restored := c.api().Post("/trash/"+id+"/restore", nil).Expect(http.StatusOK)

	assert.Equal(t, "stopped", restored.Text("data.runtime.status"))
	assert.Equal(t, "[]", restored.JSON("data.dropped"))
	assert.ElementsMatch(t, before, keptRows(t, c.Berth))
	c.AssertDisarmed(c.agent)
	assert.Zero(t, c.Count(`access_bindings WHERE subject_id = ?`, operator.ID))
	assert.Empty(t, c.Trashed(id))
	assert.Empty(t, c.api().Get("/trash").Each("id"))
	c.api().Post("/trash/"+id+"/restore", nil).Refused(fault.NotFound)

	assert.Equal(t, 2, c.Deploy(id).Number)
	c.AwaitRunningOnce(id)
	assert.Contains(t, c.Say(id, harnesstest.ShowFile("memory.md")).Reply, "private")
	assert.Equal(t, "draft", c.in(w.Directory, `git push -q; cat notes.md`))
	assert.Equal(t, "Only here", c.upstream.Git("log", "-1", "--format=%s", w.Branch))
	_, err = c.Agents.Identify(t.Context(), token)
	faulttest.Require(t, err, fault.Unauthenticated)
}

func TestATakenNameAsksForANewOne(t *testing.T) {
	t.Parallel()
	s := serve(t)
	old := s.RunningAgent("Triage")
	s.DeleteAgent(old.ID)
	_, err := s.Agents.Update(t.Context(), s.Admin, s.Namespace, s.Agent("Successor").ID, agent.Patch{Name: new("TRIAGE")})
	require.NoError(t, err)
	path := "/trash/" + old.ID + "/restore"

	s.api().Post(path, apitest.Object{}).Refused(fault.ResourceConflict, "/name")
	s.api().Post(path, apitest.Object{"name": "two\nlines"}).Refused(fault.InvalidRequest, "/name")
	tab := s.Browser(s.Admin).Open("/agents").Follow("Trash").Follow("Restore").Fill("Agent name", "triage").Press("Restore Agent")

	assert.Contains(t, tab.Error("Agent name"), "Choose a different name")
	assert.Equal(t, "triage", tab.Value("Agent name"))
	s.AssertVacated(old.ID)
	tab.Fill("Agent name", " <b>Old</b> triage ").Press("Restore Agent")
	assert.Equal(t, "<b>Old</b> triage", tab.Text("h1"))
	assert.Equal(t, "Stopped", tab.Text("#agent-status"))
	assert.Equal(t, []string{old.ID}, s.api().Get("/agents?q=old").Each("id"))
	assert.FileExists(t, s.InWorkspace(old.ID, "IDENTITY.md"))
}

func TestARestoreDropsWhatHasGoneAndSaysSo(t *testing.T) {
	c := startCoding(t)
	ctx, id := t.Context(), c.agent.ID
	source := c.Source("Gateway", provider.Target{Kind: provider.OpenAI})
	server := c.MCPServer("Notes", c.Provider.URL, "")
	tracker, promoted, kept := c.Secret("Tracker", "tracker-value"), c.Secret("Promoted", "promoted-value"), c.Secret("Kept", "kept-value")
	docs := c.Repository("docs", c.host.Repo("docs").URL)
	c.SetRepositories(id, repository.Read, "api", "docs")
	config := c.Configuration(apptest.Values(), map[string]string{"TRACKER": tracker.ID, "PROMOTED": promoted.ID, "KEPT": kept.ID})
	_, err := c.Agents.Update(ctx, c.Admin, c.Namespace, id, agent.Patch{
		ConfigurationID: &config.ID, HarnessAuth: new(agent.Through(source.ID)), Plugins: plugin.Selections{server.ID: {Enabled: true}},
	})
	require.NoError(t, err)
	w := c.worktree("Fix")
	c.DeleteAgent(id)
	_, err = c.Repositories.Update(ctx, c.Admin, c.Namespace, docs.ID, repository.Patch{SecretRef: new(&promoted.Ref)})
	require.NoError(t, errors.Join(err,
		c.Sources.Delete(ctx, c.Admin, c.Namespace, source.ID), c.Servers.Delete(ctx, c.Admin, c.Namespace, server.ID),
		c.Secrets.Delete(ctx, c.Admin, c.Namespace, tracker.ID), c.Secrets.Delete(ctx, c.Admin, c.Namespace, c.agent.HarnessAuth.SecretID()),
		c.Repositories.Delete(ctx, c.Admin, c.Namespace, c.repository.ID)))
	want := []string{"Credential Source “Gateway”", "MCP server “Notes”", "Repository “api”", "Secret “Key of Coder”", "Secret “Promoted”", "Secret “Tracker”"}
	assert.Equal(t, want, c.Browser(c.Admin).Open("/trash").Follow("Restore").Texts("#dropped li"))

	restored := c.restore(id)

	assert.Equal(t, want, restored.Dropped)
	assert.Nil(t, restored.HarnessAuth)
	assert.Empty(t, restored.Plugins)
	assert.Equal(t, []repository.Choice{{Ref: "docs"}}, restored.RepositoryAccess.Repositories)
	assert.Equal(t, []string{"KEPT"}, column(t, c.Berth, `SELECT env_name FROM configuration_secrets`))
	assert.Equal(t, whole, c.PartsOf(w))
	for _, page := range []string{"", "/configuration", "/authentication", "/plugins", "/repositories", "/versions"} {
		assert.Equal(t, http.StatusOK, c.Browser(c.Admin).Open("/agents/"+id+page).Status, page)
	}
	_, err = c.Agents.Update(ctx, c.Admin, c.Namespace, id, agent.Patch{
		HarnessAuth: new(apptest.KeyFrom(c.Namespace, c.Secret("New key", apptest.Key).ID)), RepositoryAccess: &repository.Access{},
	})
	require.NoError(t, err)
	assert.Nil(t, c.Deploy(id).Error)
}

func TestARestoreSaysThatTheFilesWereGoneAndLeavesAForeignDirectory(t *testing.T) {
	t.Parallel()
	s := serve(t)
	a := s.RunningAgent("Triage")
	s.DeleteAgent(a.ID)
	theirs := s.occupy(a.ID)

	s.api().Post("/trash/"+a.ID+"/restore", nil).Refused(fault.AgentNotManaged)

	assert.FileExists(t, theirs)
	require.NoError(t, errors.Join(os.RemoveAll(s.AgentPath(a.ID)), os.RemoveAll(s.Trashed(a.ID)[0])))
	assert.Equal(t, []string{"its files, which were not in the trash"}, s.restore(a.ID).Dropped)
}

func TestAnAgentDeletedInItsFirstDeployComesBackWithoutItsHalfMadeFiles(t *testing.T) {
	t.Parallel()
	s := serve(t)
	a := s.Agent("Triage")
	arrived, _ := s.driver.Hold(apptest.BeforeStart)
	_, err := s.Deployments.Deploy(t.Context(), s.Admin, s.Namespace, a.ID)
	require.NoError(t, err)
	<-arrived
	s.DeleteAgent(a.ID)
	require.NotEmpty(t, s.Trashed(a.ID))

	s.restore(a.ID)

	s.Await(a.ID, "its directory to go", func() bool {
		_, err := os.Lstat(s.AgentPath(a.ID))
		return err != nil && len(s.Trashed(a.ID)) == 0
	})
}

func TestOnlyAnOwnerOrAnAdminWhoMayUseItsSecretsRestoresAnAgent(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	a := b.RunningAgent("Triage")
	target, key := access.Agent(b.Namespace, a.ID), access.Secret(b.Namespace, a.HarnessAuth.SecretID())
	owner, builder := b.Actor("Owner", access.Member, access.Namespace(b.Namespace)), b.Actor("Builder", access.Builder, access.Namespace(b.Namespace))
	guest := b.Actor("Guest", access.SecretUser, key)
	require.NoError(t, errors.Join(b.Access.Bind(t.Context(), owner.ID, access.Owner, target), b.Access.Bind(t.Context(), builder.ID, "role_cleanup", target)))
	_, err := b.Deletions.Request(t.Context(), builder, b.Namespace, a.ID)
	require.NoError(t, err)
	b.AwaitDeletion(a.ID)

	// Having deleted an Agent is no way to come to own it.
	for _, refused := range []access.Actor{builder, guest, owner} {
		_, err := b.Deletions.Restore(t.Context(), refused, b.Namespace, a.ID, nil)
		assert.Equal(t, fault.Forbidden, fault.From(err).Code, refused.Name)
	}
	_, err = b.Deletions.Purge(t.Context(), builder, b.Namespace, a.ID)
	faulttest.Require(t, err, fault.Forbidden)
	seen, err := b.Deletions.Trash(t.Context(), guest, b.Namespace, db.Range{})
	require.NoError(t, err)
	assert.Empty(t, seen.Items)
	assert.Zero(t, b.Count(`agents`))
	b.AssertVacated(a.ID)

	require.NoError(t, b.Access.Bind(t.Context(), owner.ID, access.SecretUser, key))
	_, err = b.Deletions.Restore(t.Context(), owner, b.Namespace, a.ID, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{owner.ID + " role_owner"}, column(t, b, `SELECT subject_id || ' ' || role_id FROM access_bindings WHERE scope_id = ?`, a.ID))
	assert.Equal(t, 1, b.Count(`audit_events WHERE action = 'restore' AND outcome = 'succeeded' AND actor_id = ? AND target_name = 'Triage'`, owner.ID))
}

func TestAnAgentThatSharedItsConfigurationComesBackWithACopy(t *testing.T) {
	t.Parallel()
	s := serve(t)
	config := s.Configuration(apptest.Values(), map[string]string{"TRACKER": s.Secret("Tracker", "tracker-value").ID})
	var twins []agent.Agent
	for _, name := range []string{"One", "Two"} {
		a, err := s.Agents.Create(t.Context(), s.Admin, s.Namespace, agent.Input{Name: name, ConfigurationID: config.ID})
		require.NoError(t, err)
		twins = append(twins, a)
	}
	s.DeleteAgent(twins[0].ID)

	restored := s.restore(twins[0].ID)

	copied, err := s.Configurations.Find(t.Context(), s.Namespace, restored.ConfigurationID)
	require.NoError(t, err)
	assert.NotEqual(t, config.ID, copied.ID)
	assert.Equal(t, config.SecretBindings, copied.SecretBindings)
	assert.Equal(t, 2, s.Count(`configurations WHERE agent_count = 1`))
	assert.Equal(t, agent.NotDeployed, restored.Runtime.Status)
	assert.Empty(t, restored.Dropped)
}

func TestRestoresAndAPurgeAtOnceEndOneWay(t *testing.T) {
	t.Parallel()
	s := serve(t)
	a := s.RunningAgent("Triage")
	s.DeleteAgent(a.ID)
	moving, move := s.driver.Hold(apptest.AfterRestore)
	outcomes := make([]error, 3)
	var restores sync.WaitGroup
	for i := range outcomes {
		restores.Go(func() {
			_, outcomes[i] = s.Deletions.Restore(t.Context(), s.Admin, s.Namespace, a.ID, new(fmt.Sprint("Try ", i)))
		})
	}
	<-moving

	s.api().Delete("/trash/" + a.ID).Refused(fault.ResourceConflict)
	s.Exec(`UPDATE deletions SET purge_at = ?`, time.Now().Add(-time.Hour))
	require.NoError(t, s.Tidy(t.Context()))
	move()
	restores.Wait()

	assert.Equal(t, 1, s.Count(`agents`))
	assert.Equal(t, 2, strings.Count(errors.Join(outcomes...).Error(), "no such Agent in the trash"))
	assert.FileExists(t, s.InWorkspace(a.ID, "IDENTITY.md"))
}

func TestAnAgentLeavesTheTrashOnlyWhenItsTimeIsOver(t *testing.T) {
	t.Parallel()
	s := serve(t, func(parts *app.Parts) { parts.TrashRetention = 30 * time.Hour })
	expired, recent := s.RunningAgent("Expired"), s.RunningAgent("Recent")
	s.DeleteAgent(expired.ID)
	s.DeleteAgent(recent.ID)
	var listed struct{ Data []deletion.Trashed }
	require.NoError(t, json.Unmarshal([]byte(s.api().Get("/trash?limit=1").Body), &listed))
	require.Len(t, listed.Data, 1)
	assert.Equal(t, "Recent", listed.Data[0].Name)
	assert.Equal(t, 30*time.Hour, listed.Data[0].PurgeAt.Sub(listed.Data[0].DeletedAt))

	s.Exec(`UPDATE deletions SET purge_at = ? WHERE agent_id = ?`, time.Now().Add(-time.Second), expired.ID)
	require.NoError(t, s.Tidy(t.Context()))

	assert.Zero(t, s.AwaitPurge(expired.ID))
	assert.Empty(t, s.Trashed(expired.ID))
	assert.Equal(t, []string{recent.ID}, column(t, s.Berth, `SELECT DISTINCT agent_id FROM trashed_rows`))
	assert.Equal(t, deletion.Deleted, s.AwaitDeletion(expired.ID).State)
	assert.Empty(t, s.restore(recent.ID).Dropped)
}

func TestAPurgeThatCannotFinishSaysWhatRemainsAndHoldsNoName(t *testing.T) {
	t.Parallel()
	s := serve(t)
	a, next := s.RunningAgent("Triage"), s.RunningAgent("Next")
	s.DeleteAgent(a.ID)
	s.DeleteAgent(next.ID)
	mend := s.driver.Fail(apptest.BeforePurge, errors.New("injected fault"))

	assert.Equal(t, "purging", s.api().Delete("/trash/"+a.ID).Expect(http.StatusAccepted).Text("data.state"))

	blocked := s.AwaitPurge(a.ID)
	assert.Equal(t, []string{"directory " + s.Trashed(a.ID)[0]}, blocked.Remaining)
	assert.NotContains(t, blocked.Failure, "injected")
	s.api().Post("/trash/"+a.ID+"/restore", nil).Refused(fault.ResourceConflict)
	_, err := s.Agents.Create(t.Context(), s.Admin, s.Namespace, agent.Input{Name: "Triage", ConfigurationID: s.Configuration(apptest.Values(), nil).ID})
	require.NoError(t, err)
	tab := s.Browser(s.Admin).Open("/trash")
	assert.Equal(t, blocked.Remaining, tab.Texts(".remaining li"))

	mend()
	tab.Press("#purge-" + next.ID + "-confirm")
	assert.Zero(t, s.AwaitPurge(next.ID))
	require.NoError(t, s.Tidy(t.Context()))
	assert.Zero(t, s.AwaitPurge(a.ID))
	assert.Empty(t, s.Trashed("agt_"))
	assert.Contains(t, tab.Reload().Text("main"), "The trash is empty")
}

func TestDeletingANamespaceEmptiesItsTrash(t *testing.T) {
	t.Parallel()
	b, _ := start(t)
	a := b.RunningAgent("Triage")
	b.DeleteAgent(a.ID)
	require.NoError(t, b.Secrets.Delete(t.Context(), b.Admin, b.Namespace, a.HarnessAuth.SecretID()))

	require.NoError(t, b.Namespaces.Delete(t.Context(), b.Admin, b.Namespace))

	b.Await(a.ID, "the purge", func() bool { return b.Count(`trash`) == 0 })
	assert.Empty(t, b.Trashed(a.ID))
	assert.Zero(t, b.Count(`trashed_rows`))
}
