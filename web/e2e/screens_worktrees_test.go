package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/chat"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/repository"
	"berth/web/webtest"
)

// clickOn presses a control of the card with the given name.
func (p *page) clickOn(card, text string) {
	p.t.Helper()
	p.clickAt(`all("a, button, summary").find((e) => words(e) === %s && words(e.closest(".worktree")?.querySelector("h3") ?? e) === %s)`, text, card)
}

func TestScreensOfWorktreesAreAccessibleAndLive(t *testing.T) {
	t.Parallel()
	const name, task = "Fix the login timeout", "Sessions expire after five minutes instead of an hour. Find out why, fix it, and add a test that would have caught it."
	site := webtest.New(t, webtest.Options{})
	upstream := gittest.New(t).Repo("api")
	upstream.Commit("main", map[string]string{"session.go": "package api\n\nimport \"time\"\n\n// lifetime is how long a session lasts.\nconst lifetime = 5 * time.Minute\n", "NOTES": "Old notes\n"})
	repo := site.Repository("acme/api", upstream.URL)
	a := site.RunningAgentWith("Maintainer", repository.Contribute, "acme/api")
	p := signedIn(t, site, site.URL, "/agents/"+a.ID+"/worktrees")
	p.inspect("worktrees-empty")

	site.SetScripts(repo.ID, `echo 'Installing packages'; until [ -e ~/go ]; do sleep 0.1; done; echo 'error: left-pad@9 was not found'; exit 1`, "")
	p.click("Create worktree")
	p.fill("Worktree name", name)
	p.fill("First prompt (optional)", task)
	p.click("Create worktree")
	p.seeIn("#worktree-standing", "Installing packages")
	p.inspect("worktree-creating")
	site.Shell(a.ID, `touch ~/go`)
	p.seeIn("#problems", "left-pad@9 was not found")
	require.Equal(t, []string{name, task}, []string{p.value("Worktree name"), p.value("First prompt (optional)")})
	p.inspect("worktree-form-failed")

	site.SetScripts(repo.ID, `sed -i 's/5 \* time.Minute/time.Hour/' session.go; git mv NOTES NOTES.md; git commit -qam Fix; printf 'a\0' >logo.png; seq 9000 >data.csv`,
		`echo 'Listening on port 3000'; sleep 1000`)
	p.click("Create worktree")
	p.seeIn(".turn[data-state=answered] .reply", harnesstest.ReplyTo(task))
	p.click("New session")
	p.see("Begin a session")
	p.chat(harnesstest.CallTool, harnesstest.ReplyTo(harnesstest.CallTool))
	p.fill("Message", "Half a thought")
	p.click("Run script")
	p.seeIn("#worktree-details", "Listening on port 3000")
	require.Equal(t, "Half a thought", p.value("Message"))
	p.inspect("worktree-sessions")
	p.click("Changes 4")
	p.see("Too large to show, with 9000 changed lines")
	p.see("A binary file of 2 bytes")
	p.inspect("worktree-diff")

	p.click("Worktrees")
	p.clickOn(name, "More")
	p.fill("New section", "Waiting for")
	site.SetScripts(repo.ID, "", "sleep 1000")
	busy, stale := site.Worktree(a.ID, "acme/api", "Upgrade the database driver to its next major version"), site.Worktree(a.ID, "acme/api", "Spike")
	_, err := site.Worktrees.Prompt(t.Context(), a.Principal(), site.Namespace, a.ID, busy.ID, chat.Input{Message: harnesstest.Hang})
	require.NoError(t, err)
	site.Shell(a.ID, `rm -rf "$1"`, stale.Directory)
	p.seeIn("#"+stale.ID, "Its directory is gone")
	p.seeIn("#"+busy.ID, "Working")
	p.insert(" design")
	p.pressEnter()
	p.seeIn("#section-3", "Waiting for design")
	p.clickOn(name, "More")
	p.clickOn(name, "In review")
	p.seeIn("#section-1", name)
	p.clickOn(stale.Name, "More")
	p.clickOn(stale.Name, "Done")
	p.seeIn("#section-2", stale.Name)
	p.inspect("worktrees-full")

	p.clickOn(name, "Stop script")
	p.seeIn("#section-1", "Run script stopped")
	p.clickOn(busy.Name, "Stop all")
	p.seeIn("#"+busy.ID, "Stopped")
	p.clickOn(busy.Name, "More")
	p.photograph("worktrees-menu")
	p.pressEscape()
	p.clickOn(stale.Name, "Delete worktree")
	p.await(`location.pathname.endsWith("/deletion")`)
	p.click("Delete worktree")
	p.see("Deleted “Spike”")
}
