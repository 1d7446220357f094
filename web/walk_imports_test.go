package web_test

import "net/http"

const importBody = `{"name":"$unique","source":{"files":{"openclaw.json":"{}"}}}`

var importRoutes = map[string]guardedRoute{
	"POST" + inNamespace + "/imports/preview": {rank: namespaceAdmin, status: ok, body: importBody},
	"POST" + inNamespace + "/imports":         {rank: namespaceAdmin, status: created, body: importBody},
	"GET /console/import":                     {rank: namespaceAdmin, status: ok},
	"POST /console/import":                    {rank: namespaceAdmin, status: ok, body: "settings={}"},
	// The walk has no home and no preview, so getting as far as to hear that is getting in.
	"GET /console/import/hand-run": {rank: installationAdmin, status: http.StatusNotFound},
	"POST /console/import/confirm": {rank: namespaceAdmin, status: http.StatusUnprocessableEntity},
}
