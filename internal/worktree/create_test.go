package worktree_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chat"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/redact"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/web/webtest"
)

// untilTold is a script that says so, and then waits for [fixture.tell].
const untilTold = `echo waiting; until [ -e ~/go ]; do sleep 0.02; done`

func (f *fixture) tell() { f.Shell(f.agent.ID, `touch ~/go`) }

// beginHeld begins a creation, and returns once its setup script is at untilTold.
func (f *fixture) beginHeld(actor access.Actor, name string) worktree.Card {
	f.t.Helper()
	id, err := f.Worktrees.Begin(f.t.Context(), actor, f.Namespace, f.agent.ID, worktree.Input{RepositoryRef: "api", Name: name})
	require.NoError(f.t, err)
	return f.AwaitCard(f.agent.ID, id, "the setup script", func(c worktree.Card) bool {
		return c.Setup.IsRunning() && strings.Contains(c.Setup.Output, "waiting")
	})
}

func (f *fixture) await(id string) error {
	_, err := f.Worktrees.Await(f.t.Context(), f.Admin, f.Namespace, f.agent.ID, id)
	return err
}

func TestWorktreeBeginsAtWhatUpstreamHasNowAndCanBePushed(t *testing.T) {
	f := newFixtureOf(t, func(host *gittest.Host) gittest.Repo {
		repo := host.Empty("api", "trunk")
		repo.Commit("trunk", map[string]string{"README.md": "old\n"})
		return repo
	})
	f.upstream.Commit("trunk", map[string]string{"README.md": "new\n"})
	f.upstream.Commit("release/1.0", map[string]string{"README.md": "released\n"})

	card, err := f.try(worktree.Input{Name: `../-rf <b>&" 🦀`, Task: "Fix the\r\nlogin"})
	require.NoError(t, err)
	assert.Equal(t, []string{`../-rf <b>&" 🦀`, "trunk", "worktrees/" + card.ID, repository.BranchPrefix(f.agent.ID) + card.ID},
		[]string{card.Name, card.BaseBranch, card.Directory, card.Branch})
	assert.Equal(t, "new\n"+card.Branch, f.in(card.Worktree, `cat README.md; git branch --show-current; commit; git push -q`))
	assert.Equal(t, []string{card.Branch, "release/1.0", "trunk"}, f.upstream.Branches())
	require.Len(t, card.Sessions, 1)
	assert.Equal(t, harnesstest.ReplyTo("Fix the\nlogin"), f.lastTurn(card.Worktree, card.Sessions[0].ID).Reply)

	other, err := f.try(worktree.Input{Name: "Backport", BaseBranch: " release/1.0 "})
	require.NoError(t, err)
	assert.Equal(t, "released", f.in(other.Worktree, `cat README.md`))
}

func TestEmptyRepositoryGivesWorktreesWithNoCommits(t *testing.T) {
	f := newFixtureOf(t, func(host *gittest.Host) gittest.Repo { return host.Empty("api", "trunk") })
	first := f.create("First")
	assert.Equal(t, "trunk", first.BaseBranch)
	assert.Equal(t, &worktree.Changes{}, f.get(first).Changes)
	assert.False(t, f.workIn(first).AtRisk())

	assert.Equal(t, "1", f.in(first, `echo hello >README.md; commit; git push -q; git rev-list --count HEAD`))
	assert.Equal(t, []string{first.Branch}, f.upstream.Branches())
	assert.Equal(t, &worktree.Changes{Files: 1, Ahead: 1}, f.get(first).Changes)
	assert.Equal(t, "@@ -0,0 +1 @@\n+hello\n", f.diff(first, "").Files[0].Patch)

	second := f.create("Second")
	assert.Equal(t, ".git", f.in(second, `ls -A`))
	f.remove(second)

	// Some hosts make the first branch that they get their default.
	f.upstream.Git("symbolic-ref", "HEAD", "refs/heads/"+first.Branch)
	assert.Equal(t, first.Branch, f.create("Third").BaseBranch)
	f.remove(first)
	assert.Contains(t, f.inClone(`git branch`), first.Branch)
}

func TestBadInputNamesItsField(t *testing.T) {
	f := newFixture(t)
	f.Repository("unbound", f.host.Repo("unbound").URL)
	for _, c := range []struct {
		in    worktree.Input
		paths []string
	}{
		{worktree.Input{}, []string{"/repositoryRef", "/name"}},
		{worktree.Input{RepositoryRef: "unbound", Name: "two\nlines"}, []string{"/repositoryRef", "/name"}},
		{worktree.Input{RepositoryRef: "api", Name: "a", BaseBranch: "a\x00b", Task: strings.Repeat("x", 100_001)}, []string{"/baseBranch", "/task"}},
		{worktree.Input{RepositoryRef: "api", Name: "a", BaseBranch: "mian"}, []string{"/baseBranch"}},
		{worktree.Input{RepositoryRef: "api", Name: "a", BaseBranch: "--orphan"}, []string{"/baseBranch"}},
		{worktree.Input{RepositoryRef: "api", Name: "a", BaseBranch: "main^{tree}"}, []string{"/baseBranch"}},
	} {
		_, err := f.Worktrees.Create(t.Context(), f.Admin, f.Namespace, f.agent.ID, c.in)
		faulttest.Require(t, err, fault.InvalidRequest, c.paths...)
	}
	f.assertNothingLeft()

	f.create("Tidy up")
	_, err := f.try(worktree.Input{Name: "TIDY UP"})
	faulttest.Require(t, err, fault.ResourceConflict, "/name")
	unnamed, err := f.try(worktree.Input{Task: "Tidy \t up\nthe docs"})
	require.NoError(t, err)
	assert.Equal(t, "Tidy up 2", unnamed.Name)

	f.Exec(`
		WITH RECURSIVE n (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO worktrees (id, agent_id, repository_id, repository_ref, name, name_key, task, section, base_branch, state, creator_id, creator_name, created_at)
		SELECT 'wt_' || i, agent_id, '', '', i, i, '', section, '', state, '', '', created_at FROM n, worktrees WHERE id = ?`, worktree.MaxPerAgent, unnamed.ID)
	_, err = f.try(worktree.Input{Name: "One too many"})
	assert.Contains(t, faulttest.Require(t, err, fault.ResourceConflict), "can have 50 worktrees")

	f.Exec(`DELETE FROM worktrees WHERE repository_id = ''`)
	f.StopAgent(f.agent.ID)
	_, err = f.try(worktree.Input{Name: "Too late"})
	assert.Contains(t, faulttest.Require(t, err, fault.ResourceConflict), "is not running")
}

func TestFailedStepLeavesNothingAndTheRetryWorks(t *testing.T) {
	f := newFixture(t)
	withSetup := func(script string) func() (mend func()) {
		return func() func() {
			f.SetScripts(f.api.ID, script, "")
			return func() { f.SetScripts(f.api.ID, "", "") }
		}
	}
	for _, c := range []struct {
		says  string
		spoil func() (mend func())
	}{
		{"“api” could not be fetched", func() func() { return f.host.Fail(http.StatusBadGateway) }},
		{"Deploy the Agent again to clone it", func() func() {
			f.inClone(`mv .git ~/hidden`)
			return func() { f.inClone(`mv ~/hidden .git`) }
		}},
		{"Git could not make the worktree", func() func() {
			f.inClone(`echo '* filter=broken' >.git/info/attributes; git config filter.broken.smudge false; git config filter.broken.required true`)
			return func() { f.inClone(`rm .git/info/attributes`) }
		}},
		{"failed with status 3. Its output ended:\nno such package", withSetup(
			`mkdir -p cache/mod; chmod -R a-w cache; git commit -q --allow-empty -m Setup; echo no such package >&2; exit 3`)},
		{"failed with status 1", withSetup("false\ntrue")},
		{"Berth could not create the worktree", func() func() { return f.FailWrites("INSERT ON worktree_sessions") }},
	} {
		mend := c.spoil()
		_, err := f.try(worktree.Input{Name: "Retry", Task: "Begin"})
		require.ErrorContains(t, err, c.says)
		mend()
		f.assertNothingLeft()
		assert.Zero(t, f.Count("chat_turns"))
	}
	f.create("Retry")
}

func TestSetupOutputIsLiveMaskedAndBounded(t *testing.T) {
	f := newFixture(t)
	f.Shell(f.agent.ID, `printf %s "$1" >~/key`, apptest.Key)
	f.SetScripts(f.api.ID, `seq 100000; printf 'key '; grep --color=always test ~/key | tr -d '\n'; printf '\n10%%\r99%%\n'; echo "$BERTH_BASE_BRANCH" >made; `+untilTold, "")

	card := f.beginHeld(f.Admin, "Slow")
	const ending = "100000\nkey " + redact.Mask + "\n99%\nwaiting"
	assert.Equal(t, worktree.Creating, card.State)
	assert.True(t, strings.HasSuffix(card.Setup.Output, ending), card.Setup.Output)
	_, err := f.Worktrees.Prompt(t.Context(), f.Admin, f.Namespace, f.agent.ID, card.ID, chat.Input{Message: "Too soon"})
	require.ErrorContains(t, err, "still being created")

	f.tell()
	require.NoError(t, f.await(card.ID))
	kept := f.get(card.Worktree).Setup
	assert.Equal(t, worktree.Script{State: worktree.ScriptSucceeded, Output: card.Setup.Output}, *kept)
	assert.LessOrEqual(t, len(kept.Output), 16<<10)
	assert.Equal(t, "main", f.in(card.Worktree, `cat made`))
}

func TestTenWorktreesAtOnceAllSucceedWithTheirScriptsSideBySide(t *testing.T) {
	f := newFixture(t)
	// No script ends until all ten have begun.
	f.SetScripts(f.api.ID, `touch ~/"$BERTH_WORKTREE"; until [ "$(ls ~ | grep -c wt_)" = 10 ]; do sleep 0.2; done`, "")
	var creations errgroup.Group
	for i := range 10 {
		creations.Go(func() error {
			_, err := f.try(worktree.Input{Name: fmt.Sprint("Task ", i)})
			return err
		})
	}
	require.NoError(t, creations.Wait())
	assert.Equal(t, "10", f.inClone(`git worktree list --porcelain | grep -c '^branch refs/heads/berth/'`))
}

func TestCreationOutlivesItsRequest(t *testing.T) {
	f := newFixture(t)
	request, drop := context.WithCancel(t.Context())
	arrived, release := f.faults.Hold(apptest.AfterExec)
	go func() {
		<-arrived
		drop()
	}()

	_, err := f.Worktrees.Create(request, f.Admin, f.Namespace, f.agent.ID, worktree.Input{RepositoryRef: "api", Name: "Dropped"})
	require.ErrorIs(t, err, context.Canceled)
	release()

	recorded, err := f.Worktrees.LoadAll(t.Context(), f.agent.ID)
	require.NoError(t, err)
	require.NoError(t, f.await(recorded[0].ID))
	assert.Equal(t, "# api", f.in(recorded[0], `cat README.md`))
}

func TestInterruptedCreationIsUndone(t *testing.T) {
	f := newFixture(t)
	f.SetScripts(f.api.ID, untilTold, "")

	stopped := f.beginHeld(f.Admin, "Held")
	require.NoError(t, f.Worktrees.Stop(t.Context(), f.Admin, f.Namespace, f.agent.ID, stopped.ID))
	require.ErrorContains(t, f.await(stopped.ID), "was stopped before it was ready")
	f.assertNothingLeft()

	redeployed := f.beginHeld(f.Admin, "Held")
	require.Nil(t, f.Deploy(f.agent.ID).Error)
	require.ErrorContains(t, f.await(redeployed.ID), "was ended before it had finished")
	f.assertNothingLeft()

	leaver := f.Actor("Leaver", access.Operator, access.Agent(f.Namespace, f.agent.ID))
	orphaned := f.beginHeld(leaver, "Held")
	require.NoError(t, f.Access.Unbind(t.Context(), leaver.ID, f.agent.ID))
	f.tell()
	faulttest.Require(t, f.await(orphaned.ID), fault.Forbidden)
	f.assertNothingLeft()
}

func TestNextServerUndoesACreationThatWasCutOff(t *testing.T) {
	f := newFixture(t)
	f.SetScripts(f.api.ID, untilTold, "")
	card := f.beginHeld(f.Admin, "Cut off")
	// Like one that is killed, this server gets to record nothing more.
	f.Exec(`CREATE TRIGGER killed BEFORE UPDATE ON worktrees BEGIN SELECT raise(FAIL, 'killed'); END`)
	f.Shutdown()
	require.DirExists(t, f.InWorkspace(f.agent.ID, card.Directory))

	dir := f.Installation.Dir
	f.Site = webtest.New(t, webtest.Options{Options: apptest.Options{DataDir: dir, WithoutSchema: true, Adjust: func(parts *app.Parts) {
		require.NoError(t, parts.Installation.DB.Exec(t.Context(), `DROP TRIGGER killed`))
	}}})

	require.ErrorContains(t, f.await(card.ID), "Berth restarted before the worktree was ready")
	f.AwaitStatus(f.agent.ID, agent.Running)
	f.assertNothingLeft()
}

func TestCreationThatCannotBeUndoneStaysOnTheBoard(t *testing.T) {
	f := newFixture(t)
	f.SetScripts(f.api.ID, `git worktree lock .; exit 1`, "")

	_, err := f.try(worktree.Input{Name: "Stuck"})
	require.ErrorContains(t, err, "Berth could not remove what it had made. The worktree is locked")

	cards, err := f.Worktrees.List(t.Context(), f.Admin, f.Namespace, f.agent.ID)
	require.NoError(t, err)
	require.Len(t, cards, 1)
	assert.Equal(t, worktree.Blocked, cards[0].State)
	f.inClone(`git worktree unlock "$1"`, cards[0].ID)
	f.remove(cards[0].Worktree)
	f.assertNothingLeft()
}

func TestCreationThatWentToTheTrashWithItsAgentIsUndoneByTheRestore(t *testing.T) {
	for name, isHeldUp := range map[string]bool{"blocked by the deletion": false, "still being undone": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.SetScripts(f.api.ID, untilTold, "")
			card := f.beginHeld(f.Admin, "Held")
			trashing, trash := f.faults.Hold(apptest.BeforeTrash)
			mend := func() {}
			if isHeldUp {
				mend = f.FillDiskAt("UPDATE ON worktrees WHEN new.state = 'blocked'")
			}
			_, err := f.Deletions.Confirm(t.Context(), f.Admin, f.Namespace, f.agent.ID, deletion.Consent{Force: true})
			require.NoError(t, err)
			<-trashing
			if isHeldUp {
				f.AwaitLog("job waits for an outage")
			} else {
				require.ErrorContains(t, f.await(card.ID), "Berth could not remove what it had made")
			}
			trash()
			require.Equal(t, deletion.Deleted, f.AwaitDeletion(f.agent.ID).State)
			require.Eventually(t, func() bool {
				return f.Count(`river_job WHERE args ->> 'subject' = ? AND state <> 'completed'`, card.ID) == 0
			}, time.Minute, 10*time.Millisecond, "the creation's job ends")
			mend()

			_, err = f.Deletions.Restore(t.Context(), f.Admin, f.Namespace, f.agent.ID, nil)
			require.NoError(t, err)

			require.ErrorContains(t, f.await(card.ID), "The Agent was deleted before the worktree was ready")
			f.assertNothingLeft()
		})
	}
}
