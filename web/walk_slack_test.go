package web_test

import (
	"testing"

	"berth/web/webtest"
)

var slackRoutes = map[string]guardedRoute{
	"POST" + inNamespace + "/channel-directory/lookup": {rank: namespaceAdmin, status: ok, body: `{"secretId":"$slackToken","kind":"users"}`},
}

func (s scene) addSlack(t *testing.T, site *webtest.Site) {
	t.Helper()
	_, s["slackToken"] = site.SlackWorkspace()
}
