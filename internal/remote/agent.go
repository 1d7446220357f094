package remote

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"berth/internal/agent"
	"berth/internal/client"
)

type agentCommands struct {
	Flags
	List     agentList     `cmd:"" aliases:"ls" help:"List Agents."`
	Get      agentGet      `cmd:"" help:"Describe an Agent."`
	Create   agentCreate   `cmd:"" help:"Create an Agent and deploy it, or leave nothing."`
	Rename   agentRename   `cmd:"" help:"Rename an Agent."`
	Deploy   agentDeploy   `cmd:"" help:"Freeze a new version and start it."`
	Stop     agentStop     `cmd:"" help:"Stop an Agent."`
	Versions agentVersions `cmd:"" help:"List an Agent's versions, newest first."`
	Rollback agentRollback `cmd:"" help:"Deploy an earlier version again."`
	Logs     agentLogs     `cmd:"" help:"Print an Agent's output."`
	Chat     agentChat     `cmd:"" help:"Send one message, or hold a conversation."`
	Delete   agentDelete   `cmd:"" help:"Show what deleting an Agent would do, then move it to the trash."`
	Trash    agentTrash    `cmd:"" help:"List deleted Agents."`
	Restore  agentRestore  `cmd:"" help:"Bring an Agent back from the trash, stopped."`
	Purge    agentPurge    `cmd:"" help:"Delete an Agent in the trash permanently."`
}

var agents = collection[agent.Agent]{
	Kind:    client.Kind[agent.Agent]{Label: "Agent", Prefix: "agt", Identify: func(a agent.Agent) (string, string) { return a.ID, a.Name }},
	path:    "/agents",
	columns: []string{"NAME", "STATUS", "MODEL", "HARNESS", "CREATED", "ID"},
	row: func(a agent.Agent) []string {
		return []string{a.Name, statusOf(a), a.Model, a.Harness.Label(), ago(a.CreatedAt), a.ID}
	},
}

func statusOf(a agent.Agent) string {
	return a.Runtime.Status.Label() + when(a.Runtime.NeedsRedeploy, ", needs a redeploy") + when(a.Runtime.Older, ", older runtime")
}

// AgentArg is the first argument of a command on one Agent.
type AgentArg struct {
	Agent string `arg:"" predictor:"agent" help:"Name or ID of the Agent."`
}

// AgentFilter narrows and orders a list of Agents.
type AgentFilter struct {
	SearchFlag
	Status       string `placeholder:"STATUS" help:"Only those with this status, such as running or failed."`
	Harness      string `placeholder:"NAME" help:"Only those with this Harness: openclaw or codex."`
	Owner        string `placeholder:"WHO" help:"Only those of this Owner: an email, a name, an ID, or me."`
	OlderRuntime bool   `help:"Only those that were deployed with an older runtime."`
	Sort         string `placeholder:"ORDER" help:"One of name, -name, created and -created, written as --sort=-created."`
}

func (f AgentFilter) find(ctx context.Context, s *Session) ([]agent.Agent, error) {
	return client.List[agent.Agent](ctx, s.API, agents.at(s), url.Values{
		"q": {f.Search}, "status": {f.Status}, "harness": {f.Harness}, "owner": {f.Owner}, "runtime": {when(f.OlderRuntime, "older")}, "sort": {f.Sort},
	})
}

type agentList struct{ AgentFilter }

func (c agentList) Run(ctx context.Context, s *Session) error {
	found, err := c.find(ctx, s)
	if err != nil {
		return err
	}
	return table(s, found, agents.columns, agents.row)
}

type agentGet struct{ AgentArg }

func (c agentGet) Run(ctx context.Context, s *Session) error {
	a, _, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	var repositories []string
	for _, choice := range a.RepositoryAccess.Repositories {
		repositories = append(repositories, choice.Ref+" ("+a.RepositoryAccess.ProfileOf(choice).Label()+")")
	}
	method := "No key"
	if a.HarnessAuth != nil {
		method = methodLabels[a.HarnessAuth.Method]
	}
	return s.Show(a, func() {
		s.Fields("Name", a.Name, "ID", a.ID, "Status", statusOf(a), "Reason", a.Runtime.Reason,
			"Model", a.Model, "Harness", a.Harness.Label(), "Deployed with", a.Runtime.DeployedWith, "Credential", method,
			"Plugins", strings.Join(slices.Sorted(maps.Keys(a.Plugins)), ", "), "Repositories", strings.Join(repositories, ", "),
			"Browser chat", when(a.NativeAdmin, "On"), "Created", ago(a.CreatedAt))
	})
}

var methodLabels = map[agent.Method]string{
	agent.MethodSource:      "Behind the Credential Gateway",
	agent.MethodAPIKey:      "An API key that the Agent holds",
	agent.MethodAccessToken: "A service account's token",
	agent.MethodOperator:    "Operator-managed",
}

type agentRename struct {
	AgentArg
	Name string `arg:"" help:"Its new name."`
}

func (c agentRename) Run(ctx context.Context, s *Session) error {
	return agents.rename(ctx, s, c.Agent, c.Name)
}
