package web_test

var viewRoutes = map[string]guardedRoute{
	"GET" + ofAgent + "/saved-revision":                {rank: viewer, status: ok},
	"GET" + ofAgent + "/repositories":                  {rank: viewer, status: ok},
	"GET" + ofAgent + "/chat/latest":                   {rank: namespaceAdmin, status: ok},
	"GET" + ofAgent + "/worktree-sections":             {rank: namespaceAdmin, status: ok},
	"GET" + inNamespace + "/trash/:agentId":            {rank: namespaceAdmin, status: ok, state: deleted},
	"GET" + inNamespace + "/presets/:presetId/holders": {rank: viewer, status: ok},
	"POST" + inNamespace + "/presets/:presetId/render": {rank: viewer, status: ok, body: `{}`},
	"GET" + inNamespace + "/audit-events/export":       {rank: namespaceAdmin, status: ok},
	"GET /audit-events/export":                         {rank: installationAdmin, status: ok},
	"GET /console/account/api":                         {rank: anyone, status: ok},
}
