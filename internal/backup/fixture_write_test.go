package backup_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/gitproxy/gittest"
	"berth/internal/naming"
	"berth/internal/provider"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/migrations"
	"berth/web/webtest"
)

var writesFixture = flag.Bool("write-fixture", false, "store today's data format in testdata, as “make fixture” does")

// A fixture is a directory of testdata with these files.
const (
	fixtureBackup = "berth.tar.zst"
	fixtureFacts  = "facts.json"
)

// What every fixture holds.
const (
	adminEmail    = "ada@example.com"
	adminPassword = "correct horse battery"
	memberEmail   = "zoë@example.com"
	certificate   = "-----BEGIN NOTE-----\nnaïve 🦀\n-----END NOTE-----"
	bigNumber     = "9007199254740993"
	draftName     = "Half-typed 翻译"
	question      = "What is on the agenda?"
	monthlyTokens = 123456
)

// facts is what a test cannot know beforehand. Its keys open nothing but the fixture.
type facts struct {
	MasterKey, APIKey          string
	Coder, Helper, Deleted     string
	Session, Draft, Repository string
	// Migrations has the SHA-256 of each that made it, by name.
	Migrations map[string]string
}

func migrationDigests(t *testing.T) map[string]string {
	t.Helper()
	names, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	digests := map[string]string{}
	for _, name := range names {
		digests[name] = fmt.Sprintf("%x", sha256.Sum256(must(migrations.Files.ReadFile(name))(t)))
	}
	return digests
}

// must is for a long run of operations that all have to succeed.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// writeFixture makes an Installation with a little of everything, and stores it in dir.
func writeFixture(t *testing.T, dir string) {
	t.Helper()
	site, ctx := serve(t, ""), t.Context()
	f := facts{Migrations: migrationDigests(t), Draft: naming.NewID("dft")}

	link := must(site.Accounts.IssueLink(ctx, ""))(t)
	session := must(site.Accounts.RedeemLink(ctx, link, account.NewCredentials{Email: adminEmail, Password: adminPassword}))(t)
	site.Admin = must(site.Accounts.SessionActor(ctx, session))(t)
	f.APIKey = must(site.Accounts.IssueOwnKey(ctx, site.Admin, account.KeyInput{Name: "Laptop"}))(t).Value
	must(site.Accounts.Invite(ctx, site.Admin, account.Invitation{Email: memberEmail, RoleID: access.Member, NamespaceID: site.Namespace}))(t)

	site.Preset("Reviewer", `{"agent":{"name":"Reviewer"}}`)
	site.MCPServer("notes", site.Provider.URL+"/mcp", "mcp-token-81c2")
	site.ChatGPTSource()
	must(site.Usage.SetBudget(ctx, site.Admin, access.Namespace(site.Namespace), monthlyTokens))(t)
	must(site.Creations.Handle(ctx, site.Admin, site.Namespace, f.Draft, creation.Post{
		Inputs: map[draft.Field]string{draft.FieldName: draftName}, Shown: func(draft.Field, string) bool { return false },
	}))(t)

	f.Helper = addHelper(t, site)
	f.Repository = site.Repository("api", gittest.New(t).Repo("api").URL).ID
	f.Coder, f.Deleted = addCoder(t, site, "Coder"), addCoder(t, site, "Retired")
	f.Session = site.Say(f.Coder, question).Session
	site.Shell(f.Coder, `echo 'I keep the ledger.' >IDENTITY.md`)
	site.StopAgent(f.Coder)
	require.Nil(t, site.Deploy(f.Coder).Error)
	site.DeleteAgent(f.Deleted)
	// Or it would be purged a week after the fixture was written.
	site.Exec(`UPDATE deletions SET purge_at = ? WHERE agent_id = ?`, farFuture, f.Deleted)
	site.Exec(`UPDATE drafts SET updated_at = ?`, farFuture)
	site.Shutdown()

	b := take(t, site.Installation.Dir)
	f.MasterKey = b.key.Text
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, fixtureBackup), []byte(read(t, b.file)), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, fixtureFacts), append(must(json.MarshalIndent(f, "", "  "))(t), '\n'), 0o644))
}

var farFuture = time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)

// addHelper saves an Agent that has never deployed, whose key is behind a Credential Source.
func addHelper(t *testing.T, site *webtest.Site) string {
	t.Helper()
	source := site.Source("OpenAI", provider.Target{Kind: provider.OpenAI})
	values := fmt.Appendf(nil, `{"agents":{"defaults":{"model":"openai/%s"}},"meta":{"count":%s}}`, apptest.OpenAIModel(), bigNumber)
	return must(site.Agents.Create(t.Context(), site.Admin, site.Namespace, agent.Input{
		Name:            "Помощник",
		ConfigurationID: site.Configuration(values, map[string]string{"NOTE": site.Secret("Note", certificate).ID}).ID,
		Options: agent.Options{
			HarnessAuth:  &agent.HarnessAuth{Method: agent.MethodSource, SourceID: source.ID},
			InitialFiles: map[string]string{"SOUL.md": "Be brief.\n"},
		},
	}))(t).ID
}

// addCoder deploys an Agent whose worktree has a session, a commit and an uncommitted file.
func addCoder(t *testing.T, site *webtest.Site, name string) string {
	t.Helper()
	id := site.RunningAgentWith(name, repository.Contribute, "api").ID
	card := must(site.Worktrees.Create(t.Context(), site.Admin, site.Namespace, id, worktree.Input{RepositoryRef: "api", Name: "Fix", Task: question}))(t)
	site.AwaitCard(id, card.ID, "the answer", func(c worktree.Card) bool { return !c.IsBusy() })
	site.Shell(id, `cd "$1"; echo one >done; git add done; git commit -qm Done; echo two >begun; rm -r ../../repos/*/.git/hooks`, card.Directory)
	return id
}

// TestWriteTheFixture keeps the writer working between the days on which it is needed.
func TestWriteTheFixture(t *testing.T) {
	dir := t.TempDir()
	if *writesFixture {
		dir = filepath.Join("testdata", fmt.Sprintf("format-%04d", db.Format()))
	} else {
		t.Parallel()
	}
	writeFixture(t, dir)
	checkFixture(t, dir)
}
