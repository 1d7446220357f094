package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/web/webtest"
)

func TestWorktreesWorkWithoutJavaScriptAndKeepWhatWasTyped(t *testing.T) {
	t.Parallel()
	const name, task = `<b>&" 🦀`, "\nFix <i>it</i>"
	s := newSiteWith(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}, Prefix: "/tools/agents"})
	repo, id := s.Repository("api", gittest.New(t).Repo("api").URL), s.Agent("Coder").ID
	board := s.Browser(s.Admin).Open("/agents/" + id + "/worktrees")
	assert.Equal(t, "This Agent has no repository", board.Text(".empty h2"))
	s.SetRepositories(id, repository.Contribute, "api")
	assert.Equal(t, "This Agent is not running", board.Reload().Text(".empty h2"))
	require.Nil(t, s.Deploy(id).Error)
	assert.Equal(t, "No worktrees yet", board.Reload().Text(".empty h2"))
	// created presses the button, and reloads as the page would until the outcome is known.
	created := func(tab *webtest.Tab) *webtest.Tab {
		tab.Press("Create worktree")
		s.Await(id, "the creation", func() bool {
			return s.Count(`worktrees WHERE state IN (?, ?)`, worktree.Creating, worktree.Undoing) == 0
		})
		return tab.Reload()
	}

	tab := board.Duplicate().Follow("Create worktree").Fill("Base branch (optional)", "two words").Fill("First prompt (optional)", task).Fill("Worktree name", name).Press("Create worktree")
	assert.Equal(t, http.StatusUnprocessableEntity, tab.Status)
	assert.Contains(t, tab.Error("Base branch (optional)"), "with no spaces")
	assert.Equal(t, []string{name, task}, []string{tab.Value("Worktree name"), tab.Value("First prompt (optional)")})
	assert.Contains(t, created(tab.Fill("Base branch (optional)", "mian")).Error("Base branch (optional)"), "has no branch “mian”")

	s.SetScripts(repo.ID, "echo '<script>no such package'; exit 3", "")
	assert.Equal(t, "<script>no such package", created(tab.Fill("Base branch (optional)", "")).Text("#problems pre"))
	assert.Contains(t, board.Reload().Text("#board .notice"), "failed with status 3")
	tab = board.Duplicate().Follow("Open the form as you left it")
	assert.Equal(t, []string{name, task[1:]}, []string{tab.Value("Worktree name"), tab.Value("First prompt (optional)")})

	s.SetScripts(repo.ID, `echo '<img src=x>' >'<b>.html'`, "")
	assert.Equal(t, name, created(tab).Text("#worktree-heading h2"))
	assert.False(t, board.Reload().Has("#board .notice"))
	tab.Follow("New session").Fill("#message", " ").Press("Send")
	assert.Contains(t, tab.Text("#problems"), "Enter your message")
	tab.Fill("#message", harnesstest.AskApproval("", "ls")).Press("Send")
	listen(t, tab).until("Waiting for approval")
	assert.Equal(t, "Needs approval", board.Reload().Text(".worktree .badge"))
	tab.Reload().Press("Approve")
	assert.Equal(t, name, tab.Text("#worktree-heading h2"))
	listen(t, tab).until(harnesstest.ApprovedReply)

	board.Fill(`#`+board.Find(".new-section input").AttrOr("id", ""), " Parked ").Press("Add")
	assert.Equal(t, "Parked 1", board.Text(".board-section:has(.worktree) h2"))
	board.Follow("1 file changed")
	assert.Equal(t, "<b>.html", board.Text(".changed-file bdi"))
	assert.Equal(t, "+<img src=x>", board.Text(`.patch [data-after="1"]`))
}
