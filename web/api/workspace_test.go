package api_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/workspace"
)

func TestAWorkspaceFileIsReadAndReplacedBeforeAndAfterADeploy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Agent("Triage").ID
	files := s.agentPath(id) + "/workspace/files/"
	file := files + "SOUL.md"
	const want = `{"name":"SOUL.md","content":"Be\nbrief"}`

	for _, stage := range []string{"staged", "live"} {
		assert.JSONEq(t, want, s.Do(http.MethodPut, file, object{"content": "\uFEFFBe\r\nbrief"}).Expect(http.StatusOK).JSON("data"), stage)
		s.Do(http.MethodPut, file, object{"content": "Lost", "expectedContent": "Stale"}).Refused(fault.ResourceConflict)
		s.Do(http.MethodPut, file, object{"content": "a\x00"}).Refused(fault.InvalidRequest, "/content")
		assert.JSONEq(t, want, s.Get(file).JSON("data"), stage)
		s.Do(http.MethodPut, file, object{"content": "", "expectedContent": "Be\nbrief"}).Expect(http.StatusOK)
		s.Get(files+"MEMORY.md").Refused(fault.InvalidRequest, "/name")
		s.deploy(id)
		assert.Empty(t, s.Get(file).Text("data.content"), stage)
	}

	stored := s.AgentPath(id, "workspace", "SOUL.md")
	require.NoError(t, os.WriteFile(stored, []byte(strings.Repeat("a", workspace.MaxFileSize+1)), 0o600))
	s.Get(file).Refused(fault.ResourceConflict)
	s.Do(http.MethodPut, file, object{"content": "Short"}).Expect(http.StatusOK)
	require.NoError(t, os.Remove(stored))
	require.NoError(t, os.Symlink("USER.md", stored))
	s.Do(http.MethodPut, file, object{"content": "Through"}).Refused(fault.ResourceConflict)
	assert.Equal(t, workspace.Defaults()["USER.md"], s.Get(files+"USER.md").Text("data.content"))
}

func TestOfTwoSavesFromOneCopyOnlyOneIsTaken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	file := s.agentPath(s.RunningAgent("Triage").ID) + "/workspace/files/SOUL.md"
	statuses := make(chan int)

	for _, text := range []string{"One", "Two"} {
		go func() {
			statuses <- s.Do(http.MethodPut, file, object{"content": text, "expectedContent": workspace.Defaults()["SOUL.md"]}).Status
		}()
	}

	assert.ElementsMatch(t, []int{http.StatusOK, http.StatusConflict}, []int{<-statuses, <-statuses})
}

func TestOnlyAnAdministratorIssuesAnAccount(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Secret("Plain", apptest.Key)
	accounts, body, builder := s.ns+"/service-accounts", object{"name": "Build bot", "value": apptest.Key}, s.as(access.Builder)
	builder.Post(accounts, body).Refused(fault.Forbidden)

	issued := s.Post(accounts, body).Expect(http.StatusCreated)

	assert.Equal(t, "service_account", issued.Text("data.ref.kind"))
	assert.NotContains(t, issued.Body, apptest.Key)
	assert.Equal(t, []string{"Build bot"}, builder.Get(accounts).Each("name"))
	assert.Empty(t, s.as(access.Viewer).Get(accounts).Each("name"))
}

func TestANamespacePatchIsTakenWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	renamer := s.WithKey(s.APIKey(s.Holder(access.Namespace(s.Namespace), "update namespace")))

	renamer.Patch(s.ns, object{"name": "Lab", "requiresGateway": true}).Refused(fault.Forbidden)
	changed := s.Patch(s.ns, object{"requiresGateway": true}).Expect(http.StatusOK)

	assert.Equal(t, "default", changed.Text("data.name"))
	assert.Equal(t, "true", changed.JSON("data.requiresGateway"))
	assert.Equal(t, "true", renamer.Patch(s.ns, object{"name": "Lab"}).JSON("data.requiresGateway"))
}
