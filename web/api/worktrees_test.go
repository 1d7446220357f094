package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
	"berth/internal/gitproxy/gittest"
	"berth/internal/harness/harnesstest"
	"berth/internal/repository"
)

func TestAWorktreeIsCreatedOnceWorkedInAndRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	repo := s.Repository("api", gittest.New(t).Repo("api").URL)
	a := s.RunningAgentWith("Coder", repository.Contribute, "api")
	worktrees, body, once := s.agentPath(a.ID)+"/worktrees", object{"repositoryRef": "api", "name": "Fix login"}, s.With("Idempotency-Key", "one")

	s.Post(worktrees, object{"repositoryRef": "api", "name": "Fix login", "baseBranch": "mian"}).Refused(fault.InvalidRequest, "/baseBranch")
	s.SetScripts(repo.ID, "echo no such package; exit 3", "")
	assert.Contains(t, once.Post(worktrees, body).Refused(fault.DependencyUnavailable), "no such package")
	assert.Empty(t, s.Get(worktrees).Each("id"))

	s.SetScripts(repo.ID, "echo more >>README.md", "")
	made := once.Post(worktrees, body).Expect(http.StatusCreated)
	id := made.Text("data.id")
	assert.Equal(t, repository.BranchPrefix(a.ID)+id, made.Text("data.branch"))
	assert.JSONEq(t, `{"files":1,"ahead":0,"behind":0}`, made.JSON("data.changes"))
	assert.Equal(t, id, once.Post(worktrees, body).Expect(http.StatusCreated).Text("data.id"))
	s.Post(worktrees, body).Refused(fault.ResourceConflict, "/name")
	assert.Equal(t, []string{id}, s.Get(worktrees).Each("id"))

	one := worktrees + "/" + id
	answer := s.Post(one+"/chat", object{"message": "hello"}).Expect(http.StatusOK)
	assert.Equal(t, harnesstest.ReplyTo("hello"), answer.Text("data.reply"))
	assert.Equal(t, []string{"hello"}, s.Get(one+"/chat?session="+answer.Text("data.session")).Each("message"))
	s.Post(one+"/chat", object{"message": "hello", "session": "mine"}).Refused(fault.NotFound)

	moved := s.Patch(one, object{"section": "done"}).Expect(http.StatusOK)
	assert.Equal(t, []string{"Done", "answered"}, []string{moved.Text("data.section"), moved.Text("data.sessions.0.state")})
	assert.Equal(t, "@@ -1 +1,2 @@\n # api\n+more\n", s.Get(one+"/diff").Text("data.files.0.patch"))
	s.Get(s.agentPath(s.Agent("Other").ID) + "/worktrees/" + id).Refused(fault.NotFound)
}
