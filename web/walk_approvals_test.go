package web_test

import (
	"net/http"
	"testing"

	"berth/internal/naming"
	"berth/web/webtest"
)

// A call waits only for the person who chats, so here the right actor gets as far
// as hearing that it has gone. The tests of approvals decide real ones.
var approvalRoutes = map[string]guardedRoute{
	"GET" + ofAgent + "/approvals":                 {rank: namespaceAdmin, status: ok},
	"POST" + ofAgent + "/approvals/:approvalId":    {rank: namespaceAdmin, status: http.StatusConflict, body: `{"decision":"approve"}`},
	"POST /console/agents/:id/approvals/:approval": {rank: namespaceAdmin, status: http.StatusConflict, body: "decision=approve"},
}

func (s scene) addApprovals(t *testing.T, _ *webtest.Site) {
	t.Helper()
	s["approvals"] = naming.NewID("apr")
}
