package web_test

import (
	"maps"
	"net/http"
)

const (
	viewerBinding = `{"subjectKind":"identity","subjectId":"$people","roleId":"role_viewer",`
	viewerForm    = "subjectId=$people&roleId=role_viewer&where=$namespaces"
	roleForm      = "name=$unique&permission=read+agent"
	keyForm       = "name=Nightly&expiresIn=3600"
)

// withAccessRoutes adds the routes about people and their permissions.
func withAccessRoutes(routes map[string]guardedRoute) map[string]guardedRoute {
	for _, more := range []map[string]guardedRoute{peopleRoutes, fleetRoutes, deletionRoutes, importRoutes, pluginRoutes, repositoryRoutes, worktreeRoutes, presetRoutes, manifestRoutes, viewRoutes, slackRoutes, approvalRoutes, attentionRoutes} {
		maps.Copy(routes, more)
	}
	routes["GET /metrics"] = guardedRoute{rank: installationAdmin, status: ok}
	maps.Copy(routes, homeRoutes(" /iam", " /console/installation/access", installationAdmin, installationAdmin, `"resourceKind":"installation"`))
	maps.Copy(routes, homeRoutes(inNamespace+"/iam", " /console/access", viewer, namespaceAdmin, `"resourceKind":"agent","resourceId":"$agents"`))
	return routes
}

var peopleRoutes = map[string]guardedRoute{
	"GET /api/auth/service-keys":           {rank: installationAdmin, status: ok},
	"DELETE /api/auth/service-keys/:keyId": {rank: namespaceAdmin, status: noContent},
	"POST /api/auth/service-keys":          {rank: namespaceAdmin, status: created, body: `{"servicePrincipalId":"$principals","name":"Nightly"}`},
	"PATCH /api/auth/service-keys/:keyId":  {rank: namespaceAdmin, status: ok, body: `{"name":"Weekly"}`},
	"GET /api/auth/service-keys/:keyId":    {rank: namespaceAdmin, status: ok},
	"GET /api/auth/account":                {rank: anyone, status: ok},
	"GET /api/auth/account/holdings":       {rank: anyone, status: ok},
	"GET /api/auth/account/keys":           {rank: anyone, status: ok},
	"POST /api/auth/account/keys":          {rank: anyone, status: created, body: `{"name":"Laptop"}`},

	"GET /iam/people":                           {rank: installationAdmin, status: ok},
	"POST /iam/people":                          {rank: installationAdmin, status: created, body: `{"email":"$unique@example.com"}`},
	"GET /iam/people/:personId":                 {rank: installationAdmin, status: ok},
	"PATCH /iam/people/:personId":               {rank: installationAdmin, status: ok, body: `{"disabled":true}`},
	"DELETE /iam/people/:personId":              {rank: installationAdmin, status: noContent},
	"POST /iam/people/:personId/link":           {rank: installationAdmin, status: created},
	"GET /iam/groups":                           {rank: installationAdmin, status: ok},
	"POST /iam/groups":                          {rank: installationAdmin, status: created, body: `{"name":"$unique"}`},
	"GET /iam/groups/:groupId":                  {rank: installationAdmin, status: ok},
	"GET /iam/groups/:groupId/members":          {rank: installationAdmin, status: ok},
	"DELETE /iam/groups/:groupId":               {rank: installationAdmin, status: noContent},
	"GET /iam/principals/:principalId/holdings": {rank: installationAdmin, status: ok},

	"GET" + ofAgent + "/holders":                                     {rank: viewer, status: ok},
	"GET" + inNamespace + "/secrets/:secretId/holders":               {rank: viewer, status: ok},
	"GET" + inNamespace + "/configurations/:configurationId/holders": {rank: viewer, status: ok},
	"GET" + inNamespace + "/permissions/secrets":                     {rank: viewer, status: ok},

	"GET /console/account":       {rank: anyone, status: ok},
	"POST /console/account/keys": {rank: anyone, status: ok, body: keyForm},
	// The walk's actors have no password, so this is as far as one who is let in can get.
	"POST /console/account/password":   {rank: anyone, status: http.StatusUnprocessableEntity},
	"POST /console/keys/:id/revoke":    {rank: namespaceAdmin, status: seeOther},
	"GET /console/agents/:id/access":   {rank: viewer, status: ok},
	"POST /console/agents/:id/access":  {rank: namespaceAdmin, status: seeOther, body: viewerForm},
	"POST /console/secrets/:id/access": {rank: namespaceAdmin, status: seeOther, body: viewerForm},

	"GET /console/installation":                     {rank: installationAdmin, status: ok},
	"GET /console/installation/people":              {rank: installationAdmin, status: ok},
	"POST /console/installation/people":             {rank: installationAdmin, status: ok, body: viewerForm + "&email=$unique@example.com"},
	"GET /console/installation/people/:id":          {rank: installationAdmin, status: ok},
	"POST /console/installation/people/:id/link":    {rank: installationAdmin, status: ok},
	"POST /console/installation/people/:id/roles":   {rank: installationAdmin, status: seeOther, body: viewerForm},
	"POST /console/installation/people/:id/disable": {rank: installationAdmin, status: seeOther},
	"POST /console/installation/people/:id/enable":  {rank: installationAdmin, status: seeOther},
	"POST /console/installation/people/:id/delete":  {rank: installationAdmin, status: seeOther},
	"GET /console/installation/groups":              {rank: installationAdmin, status: ok},
	"POST /console/installation/groups":             {rank: installationAdmin, status: seeOther, body: viewerForm + "&name=$unique"},
	"GET /console/installation/groups/:id":          {rank: installationAdmin, status: ok},
	"POST /console/installation/groups/:id/roles":   {rank: installationAdmin, status: seeOther, body: viewerForm},
	"POST /console/installation/groups/:id/delete":  {rank: installationAdmin, status: seeOther},
}

// homeRoutes are those that the Installation and each Namespace have alike,
// beneath the paths api and pages. The API's new binding is on scope.
func homeRoutes(api, pages string, reader, admin rank, scope string) map[string]guardedRoute {
	return map[string]guardedRoute{
		"GET" + api + "/holders":                                   {rank: reader, status: ok},
		"GET" + api + "/roles":                                     {rank: reader, status: ok},
		"POST" + api + "/roles":                                    {rank: admin, status: created, body: `{"permissions":[{"action":"read","resourceKind":"agent"}]}`},
		"GET" + api + "/roles/:roleId":                             {rank: reader, status: ok},
		"PATCH" + api + "/roles/:roleId":                           {rank: admin, status: ok, body: `{"name":"$unique"}`},
		"DELETE" + api + "/roles/:roleId":                          {rank: admin, status: noContent},
		"GET" + api + "/service-principals":                        {rank: admin, status: ok},
		"POST" + api + "/service-principals":                       {rank: admin, status: created, body: `{}`},
		"GET" + api + "/service-principals/:servicePrincipalId":    {rank: admin, status: ok},
		"PATCH" + api + "/service-principals/:servicePrincipalId":  {rank: admin, status: ok, body: `{"name":"$unique"}`},
		"DELETE" + api + "/service-principals/:servicePrincipalId": {rank: admin, status: noContent},
		"GET" + api + "/access-bindings":                           {rank: admin, status: ok},
		"POST" + api + "/access-bindings":                          {rank: admin, status: created, body: viewerBinding + scope + "}"},
		"GET" + api + "/access-bindings/:bindingId":                {rank: admin, status: ok},
		"PATCH" + api + "/access-bindings/:bindingId":              {rank: admin, status: ok, body: `{"roleId":"role_viewer"}`},
		"DELETE" + api + "/access-bindings/:bindingId":             {rank: admin, status: noContent},

		"GET" + pages:                                     {rank: reader, status: ok},
		"POST" + pages:                                    {rank: admin, status: seeOther, body: viewerForm},
		"POST" + pages + "/bindings/:id/delete":           {rank: admin, status: seeOther},
		"GET" + pages + "/roles":                          {rank: reader, status: ok},
		"GET" + pages + "/roles/new":                      {rank: admin, status: ok},
		"POST" + pages + "/roles":                         {rank: admin, status: seeOther, body: roleForm},
		"GET" + pages + "/roles/:id":                      {rank: reader, status: ok},
		"POST" + pages + "/roles/:id":                     {rank: admin, status: seeOther, body: roleForm},
		"POST" + pages + "/roles/:id/delete":              {rank: admin, status: seeOther},
		"GET" + pages + "/service-principals":             {rank: admin, status: ok},
		"POST" + pages + "/service-principals":            {rank: admin, status: seeOther, body: viewerForm + "&name=$unique"},
		"GET" + pages + "/service-principals/:id":         {rank: admin, status: ok},
		"POST" + pages + "/service-principals/:id/roles":  {rank: admin, status: seeOther, body: viewerForm},
		"POST" + pages + "/service-principals/:id/keys":   {rank: admin, status: ok, body: keyForm},
		"POST" + pages + "/service-principals/:id/delete": {rank: admin, status: seeOther},
	}
}
