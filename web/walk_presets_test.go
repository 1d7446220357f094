package web_test

import (
	"crypto/rand"
	"testing"

	"berth/web/webtest"
)

const presetForm = "name=$unique&template={}&expectedGeneration=1"

var presetRoutes = map[string]guardedRoute{
	"GET" + inNamespace + "/presets":              {rank: viewer, status: ok},
	"POST" + inNamespace + "/presets":             {rank: namespaceAdmin, status: created, body: `{"name":"$unique","template":{}}`},
	"GET" + inNamespace + "/presets/:presetId":    {rank: viewer, status: ok},
	"PATCH" + inNamespace + "/presets/:presetId":  {rank: namespaceAdmin, status: ok, body: `{"expectedGeneration":1,"name":"$unique"}`},
	"DELETE" + inNamespace + "/presets/:presetId": {rank: namespaceAdmin, status: noContent},
	"POST" + ofAgent + "/preset":                  {rank: namespaceAdmin, status: created, body: `{"name":"$unique"}`},

	"GET /console/presets":             {rank: viewer, status: ok},
	"GET /console/presets/new":         {rank: namespaceAdmin, status: ok},
	"POST /console/presets":            {rank: namespaceAdmin, status: seeOther, body: presetForm},
	"GET /console/presets/:id":         {rank: viewer, status: ok},
	"POST /console/presets/:id":        {rank: namespaceAdmin, status: seeOther, body: presetForm},
	"POST /console/presets/:id/access": {rank: namespaceAdmin, status: seeOther, body: "subjectId=$people&roleId=role_owner"},
	"POST /console/presets/:id/delete": {rank: namespaceAdmin, status: seeOther},
	"POST /console/agents/:id/preset":  {rank: namespaceAdmin, status: seeOther, body: "name=$unique"},
}

func (s scene) addPresets(t *testing.T, site *webtest.Site) {
	t.Helper()
	s["presets"] = site.Preset(rand.Text(), "{}").ID
}
