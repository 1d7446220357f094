package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/gitproxy/gittest"
	"berth/internal/manager/managertest"
	"berth/internal/manager/policy"
	"berth/internal/repository"
	"berth/web/webtest"
)

func TestScreensOfApprovalsAreLiveAndAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Prefix: "/tools/agents"})
	site.Repository("api", gittest.New(t).Repo("api").URL)
	a := site.RunningAgentWith("Triage", repository.Read, "api")
	card := site.Worktree(a.ID, "api", "Fix the tide table")
	site.Shell(a.ID, `cd "$1"; git commit -q --allow-empty -m Work; touch notes.md tides.go`, card.Directory)
	tool := managertest.Connect(t, site, a.ID)
	p := signedIn(t, site, site.URL, "/approvals")
	p.see("Nothing is waiting")
	p.inspect("approvals-empty")

	created := tool.Begin(t.Context(), policy.Create, managertest.Args{
		"repository": "api", "task": "Draw the <b>charts</b>.\n\n" + strings.Repeat("Keep each harbour's depth in metres, and say where it came from. ", 9),
	})
	site.AwaitRequests(a.ID, 1)
	deleted := tool.Begin(t.Context(), policy.Delete, managertest.Args{"worktreeID": card.ID, "force": true})
	p.see("2 uncommitted changes and 1 unpushed commit")
	p.seeIn("#waiting-count", "2")
	p.inspect("approvals-full")
	p.click("Refuse")
	p.see("Refused the request of Triage: Create a worktree")
	assert.Contains(t, (<-created).Text, "not_approved")

	p.open(site.URL + "/console/agents/" + a.ID + "/chat")
	p.fill("Message", "Half a thought")
	p.inspect("agent-request")
	p.click("Approve and lose the work")
	require.False(t, (<-deleted).IsError)
	p.await(`document.getElementById("waiting").hidden`)
	tool.Begin(t.Context(), policy.Create, managertest.Args{"repository": "api", "task": "Once more"})
	p.see("Once more")
	site.StopAgent(a.ID)
	p.await(`document.getElementById("waiting-count").hidden`)

	site.Exec(`DELETE FROM sessions`)
	p.await(`!document.getElementById("waiting")`)
	assert.Equal(t, "Half a thought", p.value("Message"))
}

func TestScreensOfManagerPermissionsAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	site.Repository("api", gittest.New(t).Repo("api").URL)
	a := site.Agent("Triage")
	site.SetRepositories(a.ID, repository.Read, "api")
	p := signedIn(t, site, site.URL, "/agents/"+a.ID+"/repositories")
	p.click("Edit")
	p.awaitFocus("repositories")
	p.choose("Create a worktree", "Allow")
	p.choose("Delete a worktree", "Deny")
	p.inspect("form-manager")
	p.click("Save changes")
	p.see("Not deployed")
	p.open(site.URL + "/console/agents/" + a.ID + "/repositories")
	p.seeIn("#manager", "Deny")
	p.inspect("agent-manager")
}
