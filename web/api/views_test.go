package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
)

func TestWhatThePagesWorkOutHasRoutes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Repository("api", gittest.New(t).Repo("api").URL)
	a := s.RunningAgentWith("Triage", repository.Read, "api")
	path := s.agentPath(a.ID)

	assert.Equal(t, "false", s.Get(path+"/saved-revision").JSON("data.undeployed"))
	s.SetRepositories(a.ID, repository.Profiles()[1], "api")
	saved := s.Get(path + "/saved-revision")
	assert.Equal(t, "true", saved.JSON("data.undeployed"))
	assert.Equal(t, "git-write", saved.Text("data.repositories.0.profile"))
	assert.JSONEq(t, `[{"repositoryRef":"api","profile":"git-read"}]`, s.Get(path+"/repositories").JSON("data"))

	s.Post(path+"/chat", object{"message": "Hello", "session": "mine"}).Expect(http.StatusOK)
	assert.Equal(t, "mine", s.Get(path+"/chat/latest").Text("data.session"))
	s.Patch(path+"/worktrees/"+s.Worktree(a.ID, "api", "fix").ID, object{"section": "Parked"}).Expect(http.StatusOK)
	assert.Contains(t, s.Get(path+"/worktree-sections").JSON("data"), `"Parked"`)

	export := s.Get(s.ns + "/audit-events/export?action=deploy").Expect(http.StatusOK)
	assert.Equal(t, "text/csv; charset=utf-8", export.Header.Get("Content-Type"))
	assert.Regexp(t, `^\x{FEFF}time,.*\n.*,deploy,agent,Triage,.*\n$`, export.Body)
	s.Get("/audit-events/export?from=soon").Refused(fault.InvalidRequest, "/from")

	gone := s.Agent("Gone")
	s.Delete(s.agentPath(gone.ID)).Expect(http.StatusAccepted)
	s.AwaitDeletion(gone.ID)
	s.Delete(s.ns + "/secrets/" + gone.HarnessAuth.SecretID()).Expect(http.StatusNoContent)
	assert.Contains(t, s.Get(s.ns+"/trash/"+gone.ID).JSON("data.dropped"), "Key of Gone")
}

func TestARenderedPresetIsABodyThatValidates(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.ns + "/presets/" + s.Preset("Echo", `{variables: {team: {type: "string"}}, agent: {name: "{{ vars.team }} bot"}}`).ID

	s.Post(path+"/render", object{}).Refused(fault.InvalidRequest, "/variables/team")
	rendered := s.Post(path+"/render", object{"variables": object{"team": "Tides"}}).Expect(http.StatusOK)
	assert.Equal(t, "Tides bot", rendered.Text("data.name"))
	s.Post(s.ns+"/agents/validate", rendered.JSON("data")).Expect(http.StatusNoContent)
	assert.Contains(t, s.Get(path+"/holders").JSON("data"), "Administrator")
}
