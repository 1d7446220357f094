package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/chat"
	"berth/internal/gitproxy/gittest"
	"berth/internal/naming"
	"berth/internal/repository"
	"berth/internal/worktree"
	"berth/web/webtest"
)

const (
	ofWorktree   = ofAgent + "/worktrees/:worktreeId"
	boardPage    = " /console/agents/:id/worktrees"
	worktreePage = boardPage + "/:worktree"
)

var worktreeRoutes = map[string]guardedRoute{
	"GET" + ofAgent + "/worktrees":            onWorktree(ok, ""),
	"POST" + ofAgent + "/worktrees":           onWorktree(created, `{"repositoryRef":"$clonedRef","name":"$unique"}`),
	"GET" + ofWorktree:                        onWorktree(ok, ""),
	"PATCH" + ofWorktree:                      onWorktree(ok, `{"section":"Done"}`),
	"GET" + ofWorktree + "/diff":              onWorktree(ok, ""),
	"POST" + ofWorktree + "/stop":             onWorktree(noContent, ""),
	"POST" + ofWorktree + "/run-script/start": onWorktree(noContent, ""),
	"POST" + ofWorktree + "/run-script/stop":  onWorktree(noContent, ""),
	"GET" + ofWorktree + "/chat":              {rank: namespaceAdmin, status: ok, state: withWorktree, query: "session=$session"},
	"POST" + ofWorktree + "/chat":             onWorktree(ok, `{"message":"hello"}`),
	"POST" + ofWorktree + "/chat/stop":        onWorktree(noContent, `{"session":"$session"}`),

	"GET" + boardPage:                           onWorktree(ok, ""),
	"GET" + boardPage + "/events":               onWorktree(ok, ""),
	"GET" + boardPage + "/new":                  onWorktree(ok, ""),
	"POST" + boardPage:                          onWorktree(seeOther, "repositoryRef=$clonedRef&name=$unique"),
	"GET" + worktreePage:                        onWorktree(ok, ""),
	"GET" + worktreePage + "/events":            onWorktree(ok, ""),
	"GET" + worktreePage + "/diff":              onWorktree(ok, ""),
	"POST" + worktreePage + "/chat":             onWorktree(seeOther, "message=hello"),
	"POST" + worktreePage + "/chat/stop":        onWorktree(seeOther, "session=$session"),
	"POST" + worktreePage + "/section":          onWorktree(seeOther, "section=Done"),
	"POST" + worktreePage + "/stop":             onWorktree(seeOther, ""),
	"POST" + worktreePage + "/run-script/start": onWorktree(seeOther, ""),
	"POST" + worktreePage + "/run-script/stop":  onWorktree(seeOther, ""),
}

func onWorktree(status int, body string) guardedRoute {
	return guardedRoute{rank: namespaceAdmin, status: status, state: withWorktree, body: body}
}

// addWorktrees deploys the scene's Agent with a repository, and gives it a worktree
// whose one session has been answered.
func (s scene) addWorktrees(t *testing.T, site *webtest.Site) {
	t.Helper()
	agentID, ref := s["agents"], naming.NewID("ref")
	site.SetScripts(site.Repository(ref, gittest.New(t).Repo("api").URL).ID, "", "true")
	site.SetRepositories(agentID, repository.Contribute, ref)
	require.Nil(t, site.Deploy(agentID).Error)
	made, err := site.Worktrees.Create(t.Context(), site.Admin, site.Namespace, agentID, worktree.Input{RepositoryRef: ref, Task: "Say hello"})
	require.NoError(t, err)
	s["clonedRef"], s["worktrees"], s["session"] = ref, made.ID, made.Sessions[0].ID
	// The walk compares the database, so the turn must have been saved.
	site.Await(agentID, "the answer", func() bool {
		return site.Count(`chat_turns WHERE session = ? AND state = ?`, s["session"], chat.Answered) == 1
	})
}
