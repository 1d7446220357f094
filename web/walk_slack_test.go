package web_test

import (
	"testing"

	"berth/web/webtest"
)

var slackRoutes = map[string]guardedRoute{}

func (s scene) addSlack(t *testing.T, _ *webtest.Site) { t.Helper() }
