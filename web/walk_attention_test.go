package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/webhook"
	"berth/web/webtest"
)

// The address is allowed to an Installation admin alone, so a Namespace admin gets as far as the guard.
var attentionRoutes = map[string]guardedRoute{
	"GET" + inNamespace + "/attention":     {rank: viewer, status: ok},
	"GET" + inNamespace + "/webhook":       {rank: namespaceAdmin, status: ok, state: withWebhook},
	"PUT" + inNamespace + "/webhook":       {rank: namespaceAdmin, status: http.StatusBadRequest, state: withWebhook, body: `{"url":"$provider"}`},
	"DELETE" + inNamespace + "/webhook":    {rank: namespaceAdmin, status: noContent, state: withWebhook},
	"POST" + inNamespace + "/webhook/test": {rank: namespaceAdmin, status: ok, state: withWebhook},

	"GET /console/attention":                 {rank: viewer, status: ok},
	"GET /console/attention/entries":         {rank: viewer, status: ok},
	"GET /console/attention/webhook":         {rank: namespaceAdmin, status: ok, state: withWebhook},
	"POST /console/attention/webhook":        {rank: namespaceAdmin, status: http.StatusUnprocessableEntity, state: withWebhook, body: "url=$provider"},
	"POST /console/attention/webhook/test":   {rank: namespaceAdmin, status: ok, state: withWebhook},
	"POST /console/attention/webhook/delete": {rank: namespaceAdmin, status: seeOther, state: withWebhook},
}

// addWebhook takes a Namespace of its own, in which nothing is ever announced.
func (s scene) addWebhook(t *testing.T, site *webtest.Site) {
	t.Helper()
	quiet, err := site.Namespaces.Create(t.Context(), site.Admin, s["agents"])
	require.NoError(t, err)
	_, err = site.Webhooks.Save(t.Context(), site.Admin, quiet.ID, webhook.Input{URL: site.Provider.URL})
	require.NoError(t, err)
	s["namespaces"] = quiet.ID
}
