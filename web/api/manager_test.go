package api_test

import (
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
