package web_test

import (
	"testing"

	"berth/web/webtest"
)

var pluginRoutes = map[string]guardedRoute{}

func (s scene) addPlugins(t *testing.T, _ *webtest.Site) { t.Helper() }
