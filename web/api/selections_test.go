package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/internal/mcpserver/mcptest"
)

func TestAnAgentsPluginsAreKeptUntilAPatchReplacesThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	notes := s.MCPServer("Notes", mcptest.New(t, mcptest.Options{}).URL, "").ID
	selected := `{"` + notes + `":{"enabled":true,"tools":{"erase":{"enabled":false}}},"memory-wiki":{"enabled":false}}`
	path := s.agentPath(s.Post(s.ns+"/agents", `{"name":"Triage","configurationId":"`+s.Configuration(apptest.Values(), nil).ID+`","plugins":`+selected+`}`).
		Expect(http.StatusCreated).Text("data.id"))

	assert.JSONEq(t, selected, s.Patch(path, object{"name": "Scout"}).JSON("data.plugins"))
	s.Patch(path, `{"plugins":{"memory-core":{"enabled":true}}}`).Expect(http.StatusOK)
	assert.JSONEq(t, `{"memory-core":{"enabled":true}}`, s.Get(path).JSON("data.plugins"))
	s.Patch(path, `{"plugins":{}}`).Expect(http.StatusOK)
	assert.JSONEq(t, `{}`, s.Get(path).JSON("data.plugins"))
}

func TestCreateAndPatchRefuseTheSamePlugins(t *testing.T) {
	t.Parallel()
	const gone = "mcp_00000000-0000-4000-8000-00000000000a"
	s := newSite(t)
	existing := s.Agent("Other")

	for _, c := range []struct {
		id        string
		selection object
		code      fault.Code
		beneath   string
	}{
		{"no-such", object{"enabled": true}, fault.InvalidRequest, ""},
		{"mail@openai-curated-remote", object{"enabled": true}, fault.InvalidRequest, ""},
		{"memory-wiki", object{"enabled": true, "approvers": []string{"grace@example.com"}}, fault.InvalidRequest, "/approvers"},
		{gone, object{"enabled": true}, fault.NotFound, ""},
	} {
		plugins, at := object{c.id: c.selection}, "/plugins/"+c.id+c.beneath
		s.Post(s.ns+"/agents", object{"name": "Triage", "configurationId": existing.ConfigurationID, "plugins": plugins}).Refused(c.code, at)
		s.Patch(s.agentPath(existing.ID), object{"plugins": plugins}).Refused(c.code, at)
	}
	assert.Equal(t, 1, s.Count("agents"))
	assert.Zero(t, s.Count("agent_servers"))
}
