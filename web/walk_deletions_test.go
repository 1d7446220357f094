package web_test

var deletionRoutes = map[string]guardedRoute{
	"GET" + ofAgent + "/deletion-preview":      {rank: namespaceAdmin, status: ok},
	"GET /console/agents/:id/deletion-preview": {rank: namespaceAdmin, status: ok},
	"GET /openclaw-home":                       {rank: installationAdmin, status: ok},

	"GET" + ofAgent + "/worktrees/:worktreeId/deletion-preview":   {rank: namespaceAdmin, status: ok, state: withWorktree},
	"DELETE" + ofAgent + "/worktrees/:worktreeId":                 {rank: namespaceAdmin, status: noContent, state: withWorktree},
	"GET /console/agents/:id/worktrees/:worktree/deletion":        {rank: namespaceAdmin, status: ok, state: withWorktree},
	"GET /console/agents/:id/worktrees/:worktree/deletion/events": {rank: namespaceAdmin, status: ok, state: withWorktree},
	"POST /console/agents/:id/worktrees/:worktree/deletion":       {rank: namespaceAdmin, status: seeOther, state: withWorktree},

	"GET" + inNamespace + "/trash":                   {rank: viewer, status: ok, state: deleted},
	"POST" + inNamespace + "/trash/:agentId/restore": {rank: namespaceAdmin, status: ok, state: deleted},
	"DELETE" + inNamespace + "/trash/:agentId":       {rank: namespaceAdmin, status: accepted, state: deleted},
	"GET /console/trash":                             {rank: viewer, status: ok, state: deleted},
	"GET /console/trash/:id/restore":                 {rank: namespaceAdmin, status: ok, state: deleted},
	"POST /console/trash/:id/restore":                {rank: namespaceAdmin, status: seeOther, state: deleted, body: "name=$unique"},
	"POST /console/trash/:id/purge":                  {rank: namespaceAdmin, status: seeOther, state: deleted},
}
