package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/workspace"
	"berth/web/webtest"
)

func TestAgentsAreNamedAsTypedAndFoundByName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	configurationID := s.Configuration(apptest.Values(), nil).ID

	for _, name := range []string{"翻译助手", "Помощник", "🦀", "../x", "-rf", `<b>&"`, strings.Repeat("é", 200)} {
		created := s.Post(s.ns+"/agents", object{"name": name, "configurationId": configurationID}).Expect(http.StatusCreated)
		assert.Equal(t, name, s.Get(s.agentPath(created.Text("data.id"))).Text("data.name"))
		assert.Equal(t, []string{name}, s.Get(s.ns+"/agents?q="+url.QueryEscape(strings.ToUpper(name))).Each("name"))
	}
}

func TestCreateAndRenameShareTheNameRule(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Agent("Café")
	other := s.Agent("Other")

	for name, code := range map[string]fault.Code{
		"café": fault.ResourceConflict, "Cafe\u0301": fault.ResourceConflict,
		"": fault.InvalidRequest, "\u00a0Triage": fault.InvalidRequest, "a\nb": fault.InvalidRequest, strings.Repeat("a", 201): fault.InvalidRequest,
	} {
		onCreate := s.Post(s.ns+"/agents", object{"name": name, "configurationId": other.ConfigurationID}).Refused(code, "/name")
		assert.Equal(t, onCreate, s.Patch(s.agentPath(other.ID), object{"name": name}).Refused(code, "/name"))
	}
}

func TestACreateIsRefusedAtTheReferenceThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	configurationID := s.Configuration(apptest.Values(), nil).ID

	for field, c := range map[string]struct {
		value any
		code  fault.Code
		path  string
	}{
		"configurationId":       {"cfg_gone", fault.NotFound, "/configurationId"},
		"harnessAuth":           {apptest.KeyFrom(s.Namespace, "sec_gone"), fault.NotFound, "/harnessAuth/source"},
		"executionMode":         {"dedicated", fault.InvalidRequest, "/executionMode"},
		"initialWorkspaceFiles": {object{"SOUL.md": strings.Repeat("a", workspace.MaxFileSize+1)}, fault.InvalidRequest, "/initialWorkspaceFiles/SOUL.md"},
	} {
		body := object{"name": "Triage", "configurationId": configurationID}
		body[field] = c.value
		s.Post(s.ns+"/agents", body).Refused(c.code, c.path)
	}
	assert.Zero(t, s.Count("agents"))
}

func TestAPatchDropsTheKeyOnlyForNull(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.Agent("Triage")
	path := s.agentPath(a.ID)

	assert.Equal(t, a.HarnessAuth.SecretID(), s.Patch(path, object{"name": "Sorter"}).Text("data.harnessAuth.source.id"))
	assert.Equal(t, "null", s.Patch(path, object{"harnessAuth": nil}).JSON("data.harnessAuth"))
	assert.Equal(t, a.HarnessAuth.SecretID(), s.Patch(path, object{"harnessAuth": a.HarnessAuth}).Text("data.harnessAuth.source.id"))
	s.Patch(path, `{"harnessAuth":{"method":"api_key","value":"a"}}`).Refused(fault.InvalidRequest, "/harnessAuth/value")
	assert.Equal(t, "Sorter", s.Get(path).Text("data.name"))
}

func TestPreflightReportsEveryProblemWithTheStatusOfTheFirst(t *testing.T) {
	t.Parallel()
	s := newSiteWith(t, webtest.Options{})
	s.Agent("Triage")
	member, viewer, path := s.as(access.Member), s.as(access.Viewer), s.ns+"/agents/validate"
	changes := s.Count("audit_events WHERE outcome = 'succeeded'")
	config := object{
		"kind": "agent", "values": object{"nonsense": true},
		"secretBindings": configuration.BindSecrets("ns_other", map[string]string{"TOKEN": "sec_unmade"}),
	}
	body := object{"name": "triage", "configuration": config, "executionMode": "dedicated", "harnessAuth": object{"method": "api_key"}}

	viewer.Post(path, body).Refused(fault.Forbidden)
	member.Post(path, body).Refused(fault.InvalidRequest,
		"/configuration/secretBindings/TOKEN/source/namespaceId", "/configuration/values/nonsense", "/executionMode", "/name")

	config["secretBindings"], config["values"] = configuration.BindSecrets(s.Namespace, map[string]string{"TOKEN": "sec_unmade"}), apptest.Values()
	delete(body, "executionMode")
	member.Post(path, body).Refused(fault.ResourceConflict, "/name")

	body["name"] = "Sorter"
	member.Post(path, body).Expect(http.StatusNoContent)

	assert.Equal(t, changes, s.Count("audit_events WHERE outcome = 'succeeded'"))
	for _, table := range []string{"agents", "configurations", "secrets"} {
		assert.Equal(t, 1, s.Count(table), table)
	}
}

func TestADeletionCanBeFollowedAfterTheAgentIsGone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.RunningAgent("Triage").ID
	path := s.agentPath(id)
	s.Get(path + "/deletion-status").Refused(fault.NotFound)

	assert.Equal(t, "deleting", s.Delete(path).Expect(http.StatusAccepted).Text("data.status"))
	s.AwaitDeletion(id)

	s.Get(path).Refused(fault.NotFound)
	assert.Equal(t, "deleted", s.Get(path+"/deletion-status").Expect(http.StatusOK).Text("data.state"))
}

func TestAnAgentThatIsBeingDeletedTakesNoWork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.agentPath(s.Agent("Triage").ID)
	s.Exec(`UPDATE agents SET status = 'deleting'`)

	s.Patch(path, object{"name": "Sorter"}).Refused(fault.AgentDeleting)
	s.Post(path+"/stop", nil).Refused(fault.AgentDeleting)
	assert.Contains(t, s.Post(path+"/deploy", nil).Refused(fault.AgentDeleting), "being deleted")
}
