package api

import (
	"regexp"
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

// topic is a tag, for the paths that match.
type topic struct {
	name string
	path *regexp.Regexp
	// precedence decides between two that match, such as a worktree's chat. The highest wins.
	precedence int
}

// topics are in the order of reading. They go by path, so that a new route finds its own.
var topics = []topic{
	{"Agents", regexp.MustCompile(`/agents|/agent-capabilities|/workspace-defaults|/drafts`), 2},
	{"Running", regexp.MustCompile(`\{agentId\}/(deploy|.*revision|stop|logs|check-model|workspace)`), 3},
	{"Chat and approvals", regexp.MustCompile(`/chat(/|$)|/approvals`), 3},
	{"Fleet", regexp.MustCompile(`/batches|/limits`), 3},
	{"Deleting", regexp.MustCompile(`/deletion-|/trash`), 3},
	{"Export and import", regexp.MustCompile(`\{agentId\}/export|/apply|/import|/openclaw-home`), 3},
	{"Worktrees", regexp.MustCompile(`/worktree`), 4},
	{"Repositories", regexp.MustCompile(`/repositor`), 3},
	{"Configurations", regexp.MustCompile(`/configurations`), 3},
	{"Secrets and credentials", regexp.MustCompile(`/secrets|/service-accounts|/credential-sources|/chatgpt-`), 3},
	{"Plugins and channels", regexp.MustCompile(`/plugins|/mcp-servers|/channel-`), 3},
	{"Presets", regexp.MustCompile(`/preset`), 3},
	{"Needs attention", regexp.MustCompile(`/attention|/webhook`), 3},
	{"Usage", regexp.MustCompile(`/usage|/budget`), 3},
	{"People and access", regexp.MustCompile(`/iam/|/api/auth/|/holders|/permissions`), 4},
	{"Audit", regexp.MustCompile(`/audit-`), 3},
	{"Namespaces", regexp.MustCompile(`^/namespaces`), 1},
	{"Installation", regexp.MustCompile(`^/`), 0},
}

// tag groups the operations, for generated clients and for the reference page.
func tag(description *huma.OpenAPI) {
	for _, t := range topics {
		description.Tags = append(description.Tags, &huma.Tag{Name: t.name})
	}
	for path, item := range description.Paths {
		matching := slices.DeleteFunc(slices.Clone(topics), func(t topic) bool { return !t.path.MatchString(path) })
		best := slices.MaxFunc(matching, func(a, b topic) int { return a.precedence - b.precedence })
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil {
				op.Tags = []string{best.name}
			}
		}
	}
}
