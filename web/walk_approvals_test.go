package web_test

import (
	"testing"

	"berth/web/webtest"
)

var approvalRoutes = map[string]guardedRoute{}

func (s scene) addApprovals(t *testing.T, _ *webtest.Site) { t.Helper() }
