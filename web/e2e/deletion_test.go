package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
	"berth/web/webtest"
)

func TestScreensForDeletingAreAccessible(t *testing.T) {
	t.Parallel()
	driver, home := new(apptest.Interceptor), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "openclaw.json"), []byte(`{agents: {entries: {main: {}, work: {name: "Day job"}}}}`), 0o600))
	site := webtest.New(t, webtest.Options{Prefix: "/tools/agents", Options: apptest.Options{WithoutSchema: true, Adjust: func(parts *app.Parts) {
		parts.OpenClawHome, parts.LookTimeout = home, time.Hour
		driver.Install(parts)
	}}})
	site.Repository("api", gittest.New(t).Repo("api").URL)
	a := site.RunningAgentWith("Release notes", repository.Contribute, "api")
	login, kept := site.Worktree(a.ID, "api", "Fix the login"), site.Worktree(a.ID, "api", "Update the docs")
	for _, dir := range []string{login.Directory, kept.Directory} {
		site.Shell(a.ID, `cd "$1"; git commit -q --allow-empty -m Work; echo more >>README.md; touch notes.md`, dir)
	}
	p := signedIn(t, site, site.URL, "/agents")
	p.expectStatus(http.StatusConflict)
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("agents-hand-run")
	p.click("Trash")
	p.see("The trash is empty")
	p.inspect("trash-empty")

	page := site.URL + "/console/agents/" + a.ID
	p.open(page + "/worktrees")
	p.clickOn(login.Name, "More")
	p.clickOn(login.Name, "Delete worktree")
	p.see("Delete its uncommitted and unpushed work too")
	p.click("Delete worktree")
	p.awaitFocus("problems")
	p.inspect("worktree-delete")
	site.Shell(a.ID, `git -C "$1" worktree lock .`, login.Directory)
	p.click("Delete its uncommitted and unpushed work too")
	p.click("Delete worktree")
	p.seeIn("#agent-status", "Deletion blocked")
	p.inspect("worktree-deletion-blocked")
	site.Shell(a.ID, `git -C "$1" worktree unlock .`, login.Directory)
	p.click("Retry deletion")
	p.see("Deleted “Fix the login”")
	require.Empty(t, site.PartsOf(login.Worktree))

	p.open(page)
	p.click("Delete")
	p.see("This work is nowhere else")
	p.inspect("agent-delete-unsaved")
	p.fill("Agent name", "Release")
	p.pressEnter()
	p.see("That is not this Agent's name")
	p.fill("Agent name", "Release notes")
	p.pressEnter()
	p.seeIn("#agent-status", "Deleted")

	foreign, stuck := site.Agent("Triage"), site.RunningAgent("Nightly build")
	site.DeleteAgent(stuck.ID)
	require.NoError(t, errors.Join(os.Mkdir(site.AgentPath(foreign.ID), 0o700), site.Secrets.Delete(t.Context(), site.Admin, site.Namespace, a.HarnessAuth.SecretID())))
	p.open(site.URL + "/console/agents/" + foreign.ID + "/deletion-preview")
	p.inspect("agent-delete-not-managed")
	p.click("Remove only Berth's record")
	p.click("See it in the trash")

	mend := driver.Fail(apptest.BeforePurge, fault.New(fault.DependencyUnavailable,
		"Berth cannot remove %[1]s/out: %[1]s belongs to root, and Berth runs as berth. Run “sudo chown -hR berth '%[1]s'”, then try again", site.Trashed(stuck.ID)[0]))
	p.clickAt(`document.getElementById(%s)`, "purge-"+stuck.ID+"-open")
	p.inspect("trash-purge")
	p.click("Delete permanently")
	p.see("Deletion blocked")
	p.inspect("trash-full")
	mend()
	p.click("Retry deletion")
	p.await(`!document.getElementById(%s)`, stuck.ID)

	_, err := site.Agents.Update(t.Context(), site.Admin, site.Namespace, site.Agent("Successor").ID, agent.Patch{Name: &a.Name})
	require.NoError(t, err)
	p.clickAt(`document.querySelector(%s)`, "#"+a.ID+" a")
	p.click("Restore Agent")
	p.see("Choose a different name")
	p.inspect("trash-restore")
	p.fill("Agent name", "Old release notes")
	p.pressEnter()
	p.see("Restored “Old release notes” without Secret “Key of Release notes”")
	p.seeIn("#agent-status", "Stopped")
}
