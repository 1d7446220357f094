package api_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/agent"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/harness/harnesstest"
)

func TestAnAgentGoesFromNothingToAReplyAndStops(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	key := s.Post(s.ns+"/secrets", object{"name": "Key", "value": " " + apptest.Key + "\r\n"}).Text("data.id")
	config := s.Post(s.ns+"/configurations", configurationOf(endpointValues(s.Provider.URL, apptest.Model))).Text("data.id")
	id := s.Post(s.ns+"/agents", object{
		"name": "Triage", "configurationId": config, "harnessAuth": apptest.KeyFrom(s.Namespace, key),
		"initialWorkspaceFiles": object{"IDENTITY.md": "\uFEFFI am\r\nan owl"},
	}).Expect(http.StatusCreated).Text("data.id")
	path := s.agentPath(id)

	deployed := s.deploy(id)
	for field, want := range map[string]string{"status": `"succeeded"`, "revision": "1", "error": "null", "warnings": "[]"} {
		assert.Equal(t, want, deployed.JSON("data."+field), field)
	}
	s.AwaitStatus(id, agent.Running)
	assert.Equal(t, deployed.Text("data.id"), s.Get(path).Text("data.activeRevisionId"))
	launched := s.Runtime.Launches()[0]
	assert.Equal(t, []string{apptest.Key, apptest.Model}, []string{launched.ModelKey, launched.Model.Model})
	assert.Equal(t, "I am\nan owl", s.Post(path+"/chat", object{"message": harnesstest.ShowFile("IDENTITY.md")}).Text("data.reply"))

	assert.Equal(t, "stopped", s.Post(path+"/stop", "{}").Expect(http.StatusAccepted).Text("data.desiredRuntimeState"))
	s.AwaitStatus(id, agent.Stopped)
	assert.Equal(t, "stopped", s.Get(path).Text("data.runtime.status"))
}

func TestAFailedDeploySaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Agent("Triage").ID
	s.Runtime.Behave(harnesstest.Behavior{ExitAtStart: "out of cheese"})

	failed := s.deploy(id)

	assert.Equal(t, "failed", failed.Text("data.status"))
	assert.NotEmpty(t, failed.Text("data.error.message"))
	assert.Contains(t, failed.JSON("data.logTail"), "out of cheese")
}

func TestLogsGoOnFromTheirCursor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Agent("Triage").ID
	path := s.agentPath(id)
	assert.Equal(t, "[]", s.Get(path+"/logs").JSON("data.lines"))
	s.deploy(id)
	s.Post(path+"/chat", object{"message": harnesstest.PrintKey}).Expect(http.StatusOK)
	s.Post(path+"/stop", nil).Expect(http.StatusAccepted)
	s.AwaitStatus(id, agent.Stopped)

	page := s.Get(path + "/logs")

	assert.Contains(t, page.JSON("data.lines"), "model key: ")
	assert.NotContains(t, s.Get(path+"/logs?cursor="+url.QueryEscape(page.Text("data.cursor"))).JSON("data.lines"), "model key: ")
}

func TestAnAgentWithoutItsKeyIsNotDeployed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.agentPath(s.Agent("Triage").ID)
	s.Patch(path, object{"harnessAuth": nil}).Expect(http.StatusOK)

	s.Post(path+"/deploy", nil).Refused(fault.InvalidRequest, "/harnessAuth")

	assert.Empty(t, s.Get(path+"/revisions").Each("id"))
	s.Post(path+"/check-model", nil).Refused(fault.ResourceConflict)
	s.Get(path + "/deployments/rev_none").Refused(fault.NotFound)
}

func TestARevokedKeyIsFoundReplacedAndDeployed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.RunningAgent("Triage")
	path := s.agentPath(a.ID)
	const newKey = "sk-test-new-51b0"

	s.Provider.SetKey(newKey)
	assert.Equal(t, "/harnessAuth", s.Post(path+"/check-model", nil).Expect(http.StatusOK).Text("data.warnings.0.path"))
	s.Patch(s.ns+"/secrets/"+a.HarnessAuth.SecretID(), object{"value": newKey}).Expect(http.StatusOK)
	assert.Equal(t, "true", s.Get(path).JSON("data.runtime.needsRedeploy"))

	second := s.deploy(a.ID).Text("data.id")
	assert.Equal(t, "false", s.Get(path).JSON("data.runtime.needsRedeploy"))
	assert.Equal(t, []string{second, a.ActiveRevisionID}, s.Get(path+"/revisions").Each("id"))
	assert.Equal(t, "2", s.Get(path+"/revisions/"+second).JSON("data.revision"))
}
