package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/fleet"
	"berth/web/webtest"
)

const batchBody = `{"action":"stop","agentIds":["$agents"]}`

// Whoever is in the Namespace may ask for a batch, which then authorizes each Agent.
var fleetRoutes = map[string]guardedRoute{
	"GET" + inNamespace + "/limits":       {rank: viewer, status: ok},
	"PATCH" + inNamespace + "/limits":     {rank: installationAdmin, status: ok, body: `{"runningAgents":1000}`},
	"GET" + ofAgent + "/limits":           {rank: viewer, status: ok},
	"POST /console/namespaces/:id/limits": {rank: installationAdmin, status: seeOther, body: "runningAgents=1000"},

	"GET" + inNamespace + "/batches":                {rank: viewer, status: ok},
	"POST" + inNamespace + "/batches":               {rank: viewer, status: accepted, body: batchBody},
	"POST" + inNamespace + "/batches/preview":       {rank: viewer, status: ok, body: batchBody},
	"GET" + inNamespace + "/batches/:batchId":       {rank: namespaceAdmin, status: ok},
	"POST" + inNamespace + "/batches/:batchId/halt": {rank: namespaceAdmin, status: ok},

	"GET /console/batches":            {rank: viewer, status: ok},
	"GET /console/batches/new":        {rank: viewer, status: ok, query: "do=stop&agent=$agents"},
	"POST /console/batches":           {rank: viewer, status: seeOther, body: "do=stop&agent=$agents"},
	"GET /console/batches/:id":        {rank: namespaceAdmin, status: ok},
	"GET /console/batches/:id/events": {rank: namespaceAdmin, status: ok},
	"POST /console/batches/:id/halt":  {rank: namespaceAdmin, status: seeOther},
}

// addBatch makes one that has ended already, since its Agent is not running.
func (s scene) addBatch(t *testing.T, site *webtest.Site) {
	t.Helper()
	batch, err := site.Fleet.Start(t.Context(), site.Admin, site.Namespace, fleet.Request{Action: fleet.Stop, AgentIDs: []string{s["agents"]}})
	require.NoError(t, err)
	s["batches"] = batch.ID
}
