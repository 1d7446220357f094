package web_test

import (
	"testing"

	"berth/web/webtest"
)

var presetRoutes = map[string]guardedRoute{}

func (s scene) addPresets(t *testing.T, _ *webtest.Site) { t.Helper() }
