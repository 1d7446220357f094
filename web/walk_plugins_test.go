package web_test

import (
	"crypto/rand"
	"testing"

	"berth/internal/mcpserver/mcptest"
	"berth/web/webtest"
)

const (
	ofServer   = inNamespace + "/mcp-servers/:serverId"
	serverForm = "name=$unique&url=$provider"
)

// Only an Installation admin may choose a URL on loopback.
var pluginRoutes = map[string]guardedRoute{
	"POST" + inNamespace + "/agents/plugins":         {rank: namespaceAdmin, status: ok, body: `{"harnessId":"openclaw"}`},
	"POST" + inNamespace + "/agents/plugins/details": {rank: namespaceAdmin, status: ok, body: `{"harnessId":"codex","pluginId":"${mcp-servers}"}`},

	"GET" + inNamespace + "/mcp-servers":  {rank: viewer, status: ok},
	"POST" + inNamespace + "/mcp-servers": {rank: installationAdmin, status: created, body: `{"name":"$unique","url":"$provider"}`},
	"GET" + ofServer:                      {rank: viewer, status: ok},
	"GET" + ofServer + "/tools":           {rank: viewer, status: ok},
	"GET" + ofServer + "/uses":            {rank: viewer, status: ok},
	"PATCH" + ofServer:                    {rank: namespaceAdmin, status: ok, body: `{"name":"$unique"}`},
	"DELETE" + ofServer:                   {rank: namespaceAdmin, status: noContent},

	"GET /console/mcp-servers":             {rank: viewer, status: ok},
	"POST /console/mcp-servers":            {rank: installationAdmin, status: seeOther, body: serverForm},
	"GET /console/mcp-servers/:id":         {rank: viewer, status: ok},
	"GET /console/mcp-servers/:id/tools":   {rank: viewer, status: ok},
	"POST /console/mcp-servers/:id":        {rank: installationAdmin, status: seeOther, body: serverForm},
	"POST /console/mcp-servers/:id/delete": {rank: namespaceAdmin, status: seeOther},
}

func (s scene) addPlugins(t *testing.T, site *webtest.Site) {
	t.Helper()
	s["mcp-servers"] = site.MCPServer(rand.Text(), mcptest.New(t, mcptest.Options{}).URL, "").ID
}
