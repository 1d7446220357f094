package api_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestManagerPermissionsAreCheckedAndReplacedWhole(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}})
	agents := apitest.New(t, site.URL+"/namespaces/"+site.Namespace+"/agents").WithKey(site.APIKey(site.Admin))
	create := func(rules string) apitest.Reply {
		return agents.Post("", `{"name":"Wren","configurationId":"`+site.Configuration(apptest.Values(), nil).ID+`","managerPermissions":`+rules+`}`)
	}
	assert.JSONEq(t, `{"agent_manager":"allow"}`, agents.Get("/"+site.Agent("Heron").ID).JSON("data.managerPermissions"))

	create(`{"remove":"deny"}`).Refused(fault.InvalidRequest, "/managerPermissions/remove")
	created := create(`{"*":"allow","delete":"deny"}`).Expect(http.StatusCreated)
	assert.JSONEq(t, `{"*":"allow","delete":"deny"}`, created.JSON("data.managerPermissions"))

	wren := "/" + created.Text("data.id")
	agents.Patch(wren, `{"managerPermissions":{"stop":"yes"}}`).Refused(fault.InvalidRequest, "/managerPermissions/stop")
	assert.JSONEq(t, `{"*":"allow","delete":"deny"}`, agents.Patch(wren, `{"name":"Robin"}`).JSON("data.managerPermissions"))
	assert.JSONEq(t, `{}`, agents.Patch(wren, `{"managerPermissions":{}}`).JSON("data.managerPermissions"))
}

func TestAToolPolicyThatWouldCostCodexTheManagerIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Repository("api", s.Provider.URL+"/api.git")
	config := s.Configuration(json.RawMessage(`{"tools":{"deny":["exec"]},"agents":{"defaults":{
		"model":"offline-echo/echo","models":{"offline-echo/echo":{"agentRuntime":{"id":"codex"}}}}}}`), nil)
	wren := object{"name": "Wren", "configurationId": config.ID, "repositoryAccess": object{
		"defaultProfile": "git-read", "repositories": []object{{"repositoryRef": "api"}},
	}}
	const cause = "cannot use agent_manager while the Configuration has tools.deny"

	assert.Contains(t, s.Post(s.ns+"/agents", wren).Refused(fault.InvalidRequest, "/configuration/values/tools/deny"), cause)

	wren["managerPermissions"] = object{"*": "deny"}
	saved := s.agentPath(s.Post(s.ns+"/agents", wren).Expect(http.StatusCreated).Text("data.id"))
	s.Patch(saved, object{"managerPermissions": object{"*": "ask"}}).Expect(http.StatusOK)
	assert.Contains(t, s.Post(saved+"/deploy", nil).Refused(fault.InvalidRequest, "/configuration/values/tools/deny"), cause)
}
