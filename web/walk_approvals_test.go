package web_test

import (
	"net/http"
	"testing"

	"berth/web/webtest"
)

// These take an Agent's token, and the manager's own tests guard them.
func init() { publicRoutes = append(publicRoutes, "POST /mcp", "GET /mcp", "DELETE /mcp") }

// A call waits only while its Agent does, so here the right actor gets as far as
// hearing that it has gone. The tests of approvals decide real ones.
var approvalRoutes = map[string]guardedRoute{
	"GET" + ofAgent + "/approvals":                 {rank: namespaceAdmin, status: ok},
	"POST" + ofAgent + "/approvals/:approvalId":    {rank: namespaceAdmin, status: http.StatusConflict, body: `{"decision":"approve"}`},
	"POST /console/agents/:id/approvals/:approval": {rank: namespaceAdmin, status: http.StatusConflict, body: "decision=approve"},

	"GET" + inNamespace + "/approvals":             {rank: viewer, status: ok},
	"POST" + inNamespace + "/approvals/:requestId": {rank: namespaceAdmin, status: http.StatusConflict, body: `{"approve":true}`},
	"GET /console/approvals":                       {rank: viewer, status: ok},
	"GET /console/approvals/waiting":               {rank: viewer, status: noContent},
	"POST /console/approvals/:id":                  {rank: namespaceAdmin, status: http.StatusConflict, body: "approve=true"},
}

func (s scene) addApprovals(t *testing.T, _ *webtest.Site) {
	t.Helper()
	s["approvals"] = s["agents"] + ".ended"
}
