package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/workspace"
)

func TestCapabilitiesSayOnlyWhatIsTrue(t *testing.T) {
	t.Parallel()
	s := newSite(t)

	reply := s.Get("/installation").Expect(http.StatusOK)

	assert.Equal(t, s.Installation.ID, reply.Text("data.id"))
	for path, want := range map[string]string{
		"agentProvisioning":       `{"executionModes":["embedded","dedicated"]}`,
		"nativeAdmin":             "",
		"credentialSources.types": `["openai","anthropic","openai-compatible","bearer","chatgpt"]`,
		"executionModes":          `["embedded","dedicated"]`,
		"runtimeInstalled":        "true",
		"providers.0.models.0.id": `"` + apptest.OpenAIModel() + `"`,
		"providers.2":             `{"id":"compatible","name":"OpenAI-compatible","needsKey":false,"models":[]}`,
	} {
		assert.Equal(t, want, reply.JSON("data.capabilities."+path), path)
	}
	for path, want := range map[string]string{
		"0.harnessId":          `"openclaw"`,
		"0.pluginPolicies.mcp": `{"toolDefaults":{"enabled":true},"tools":{"enabled":true},"approvers":false}`,
		"0.pluginDiscovery":    "",
		"1.harnessId":          `"codex"`,
		"1.pluginDiscovery":    "true",
	} {
		assert.Equal(t, want, reply.JSON("data.capabilities.pluginCatalogs."+path), path)
	}
	ofMember := s.as(access.Member).Get(s.ns + "/agent-capabilities")
	for _, path := range []string{"executionModes", "providers", "credentialSources", "pluginCatalogs", "runtimeInstalled"} {
		assert.Equal(t, reply.JSON("data.capabilities."+path), ofMember.JSON("data.capabilities."+path), path)
	}
	assert.Empty(t, ofMember.JSON("data.capabilities.agentProvisioning"), "it is given only with the Installation")

	s.Runtime.FailInstall(assert.AnError)
	s.UninstallRuntime()
	assert.Equal(t, "false", s.Get("/installation").JSON("data.capabilities.runtimeInstalled"))
}

func TestAgentCapabilitiesCheckThePermissionBeforeTheNamespace(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const path = "/namespaces/ns_gone/agent-capabilities"

	assert.Contains(t, s.as(access.Member).Get(path).Refused(fault.Forbidden), "“create”")
	assert.Contains(t, s.Get(path).Refused(fault.NotFound), "Namespace")
}

func TestPermissionsFollowTheCallersRole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.ns + "/permissions"

	assert.JSONEq(t, `{"agents":{"create":false},"secrets":{"create":false},"installation":{"administer":false}}`, s.as(access.Viewer).Get(path).JSON("data"))
	assert.JSONEq(t, `{"agents":{"create":true},"secrets":{"create":false},"installation":{"administer":false}}`, s.as(access.Member).Get(path).JSON("data"))
	assert.JSONEq(t, `{"agents":{"create":true},"secrets":{"create":true},"installation":{"administer":true}}`, s.Get(path).JSON("data"))
}

func TestTheIDOfTheWorkspaceDefaultsIsAcceptedOnlyWhileCurrent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	defaults := s.Get(s.ns + "/workspace-defaults").Expect(http.StatusOK)
	body := object{"name": "Triage", "configurationId": s.Configuration(apptest.Values(), nil).ID, "workspaceDefaultsId": "stale"}

	for _, name := range workspace.Names() {
		assert.Contains(t, defaults.JSON("data.files"), `"`+name+`":"#`)
	}
	s.Post(s.ns+"/agents", body).Refused(fault.ResourceConflict, "/workspaceDefaultsId")
	body["workspaceDefaultsId"] = defaults.Text("data.id")
	s.Post(s.ns+"/agents", body).Expect(http.StatusCreated)
}
