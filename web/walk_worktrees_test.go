package web_test

import (
	"testing"

	"berth/web/webtest"
)

var worktreeRoutes = map[string]guardedRoute{}

func (s scene) addWorktrees(*testing.T, *webtest.Site) {}
