package backup_test

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/audit/trail"
	"berth/internal/backup"
	"berth/internal/db"
	"berth/internal/harness/harnesstest"
	"berth/web/webtest"
)

func storedFixtures(t *testing.T) []string {
	t.Helper()
	dirs := must(filepath.Glob("testdata/format-*"))(t)
	require.NotEmpty(t, dirs)
	return dirs
}

func factsOf(t *testing.T, dir string) (f facts) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(read(t, dir, fixtureFacts)), &f))
	return f
}

func TestEveryStoredFormatStillHasItsMigrationsUnedited(t *testing.T) {
	t.Parallel()
	now := migrationDigests(t)
	for _, dir := range storedFixtures(t) {
		for name, digest := range factsOf(t, dir).Migrations {
			assert.Equal(t, digest, now[name], "%s has changed since it made %s. Put the change in a new migration; "+
				"or, if that format was never released, delete its directory and run “make fixture”", name, dir)
		}
	}
}

func TestEveryStoredFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for _, dir := range storedFixtures(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) { checkFixture(t, dir) })
	}
}

// reopened is a fixture, restored to another path and served, with its own administrator.
type reopened struct {
	*webtest.Site
	facts
	t *testing.T
}

func checkFixture(t *testing.T, dir string) {
	if testing.Short() {
		t.Skip("deploys Agents")
	}
	f := factsOf(t, dir)
	data := taken{filepath.Join(dir, fixtureBackup), backup.MasterKey{Text: f.MasterKey, Keep: true}, map[string]string{}}.restore(t)
	assertWell(t, data)
	r := reopened{serve(t, data), f, t}
	r.Admin = must(r.Accounts.KeyActor(t.Context(), f.APIKey))(t)

	r.checkPeople()
	r.checkResources()
	r.checkHelper()
	r.checkCoder()
	r.checkTrash()
}

func names[T any](page db.Page[T], name func(T) string) (all []string) {
	for _, item := range page.Items {
		all = append(all, name(item))
	}
	return all
}

func (r reopened) checkPeople() {
	t, ctx := r.t, r.t.Context()
	session := must(r.Accounts.SignIn(ctx, account.Credentials{Email: adminEmail, Password: adminPassword}, "127.0.0.1"))(t)
	assert.Equal(t, r.Admin, must(r.Accounts.SessionActor(ctx, session))(t))

	invited := must(r.Accounts.People(ctx, r.Admin, memberEmail, db.Range{}))(t).Items
	require.Len(t, invited, 1)
	coder := access.Agent(r.Namespace, r.Coder)
	assert.True(t, must(r.Access.Allows(ctx, invited[0].Actor(), access.Read, coder))(t))
	assert.False(t, must(r.Access.Allows(ctx, invited[0].Actor(), access.Delete, coder))(t))

	events := must(r.Trail.List(ctx, r.Admin, access.Installation(), trail.Filter{}, db.Range{}))(t)
	assert.Subset(t, names(events, func(e trail.Event) string { return e.Action }), []string{"create", "deploy", "delete"})
}

func (r reopened) checkResources() {
	t, ctx, all := r.t, r.t.Context(), db.Range{}
	for name, want := range map[string]string{"Note": certificate, "Key of Coder": apptest.Key} {
		found := must(r.Secrets.List(ctx, r.Admin, r.Namespace, name, all))(t).Items
		require.NotEmpty(t, found, name)
		value, _, err := r.Secrets.Open(ctx, r.Admin, r.Namespace, found[0].ID)
		require.NoError(t, err)
		assert.Equal(t, want, value)
	}
	assert.Len(t, must(r.Sources.List(ctx, r.Admin, r.Namespace, "", all))(t).Items, 2)
	assert.Len(t, must(r.Servers.List(ctx, r.Admin, r.Namespace, "notes", all))(t).Items, 1)
	assert.Len(t, must(r.Presets.List(ctx, r.Admin, r.Namespace, "Reviewer", all))(t).Items, 1)
	assert.Equal(t, "api", must(r.Repositories.Get(ctx, r.Admin, r.Namespace, r.facts.Repository))(t).Ref)
	assert.Equal(t, draftName, must(r.Creations.Open(ctx, r.Admin, r.Namespace, r.Draft))(t).Draft.Name)
	usage := must(r.Usage.Report(ctx, r.Admin, access.Namespace(r.Namespace)))(t)
	assert.Contains(t, string(must(json.Marshal(usage))(t)), strconv.Itoa(monthlyTokens))
}

func (r reopened) checkHelper() {
	t, ctx := r.t, r.t.Context()
	helper := must(r.Agents.Get(ctx, r.Admin, r.Namespace, r.Helper))(t)
	assert.Equal(t, "Помощник", helper.Name)
	assert.Equal(t, agent.NotDeployed, helper.Runtime.Status)
	assert.Contains(t, string(must(r.Configurations.Get(ctx, r.Admin, r.Namespace, helper.ConfigurationID))(t).Values), bigNumber)

	require.Nil(t, r.Deploy(r.Helper).Error)
	assert.Equal(t, apptest.Key, r.Provider.LastRequest().Key, "the Credential Source did not supply its key")
	assert.Equal(t, "Be brief.", r.Shell(r.Helper, `cat SOUL.md`))
}

func (r reopened) checkCoder() {
	t, ctx := r.t, r.t.Context()
	r.AwaitStatus(r.Coder, agent.Running)
	assert.Equal(t, "I keep the ledger.\n", must(r.Files.Read(ctx, r.Admin, r.Namespace, r.Coder, "IDENTITY.md"))(t).Content)
	turns := must(r.Chats.History(ctx, r.Admin, r.Namespace, r.Coder, r.Session))(t)
	require.Len(t, turns, 1)
	assert.Equal(t, harnesstest.ReplyTo(question), turns[0].Reply)
	r.checkWorktree(r.Coder)

	versions := must(r.Deployments.Versions(ctx, r.Admin, r.Namespace, r.Coder, db.Range{}))(t).Items
	require.Len(t, versions, 2)
	back := must(r.Deployments.RollBack(ctx, r.Admin, r.Namespace, r.Coder, versions[1].ID))(t)
	assert.Nil(t, r.AwaitVersion(r.Coder, back.ID).Error)
}

// checkTrash looks at the worktree before any deploy could have mended it.
func (r reopened) checkTrash() {
	assert.Equal(r.t, "Retired", must(r.Deletions.Restore(r.t.Context(), r.Admin, r.Namespace, r.Deleted, nil))(r.t).Name)
	r.checkWorktree(r.Deleted)
	assert.Nil(r.t, r.Deploy(r.Deleted).Error)
}

func (r reopened) checkWorktree(agentID string) {
	t, ctx := r.t, r.t.Context()
	cards := must(r.Worktrees.List(ctx, r.Admin, r.Namespace, agentID))(t)
	require.Len(t, cards, 1)
	card := cards[0]
	work := must(r.Worktrees.WorkIn(ctx, card.Worktree))(t)
	assert.Equal(t, []string{"begun"}, work.Files)
	assert.Equal(t, 1, work.Unpushed)
	assert.Contains(t, r.Shell(agentID, `git -C repos/*/ worktree list`), r.InWorkspace(agentID, card.Directory))
	assert.Equal(t, 1, r.Count(`worktrees WHERE id = ? AND workspace = ?`, card.ID, r.InWorkspace(agentID, "")))
	require.Len(t, card.Sessions, 1)
	assert.Len(t, must(r.Worktrees.History(ctx, r.Admin, r.Namespace, agentID, card.ID, card.Sessions[0].ID))(t), 1)
}
