package web_test

import (
	"testing"

	"berth/web/webtest"
)

var repositoryRoutes = map[string]guardedRoute{}

func (s scene) addRepositories(*testing.T, *webtest.Site) {}
