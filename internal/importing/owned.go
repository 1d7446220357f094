package importing

import (
	"regexp"
	"slices"
	"strings"

	"berth/internal/harness"
	"berth/internal/jsondoc"
	"berth/internal/legacy"
)

// owned lists the settings that mean nothing in Berth, or that Berth decides. A
// star is any key, and "agent" stands for both an agent's entry and the defaults.
var owned = []struct{ reason, keys string }{
	{"It is OpenClaw's own record of the file", "$schema meta wizard"},
	{"Berth sets the gateway's port, address and sign-in itself", "gateway.* discovery mcp.apps.sandboxPort"},
	{"Berth installs its own release of OpenClaw, with updates and telemetry off", "update telemetry"},
	{"Berth keeps keys as Secrets", "auth secrets env.shellEnv agent.authInheritance"},
	{"Berth chooses where an Agent's files lie", "logging.file worktreeRoot session.store agent.cwd agent.repoRoot agent.sessionStore"},
	{"Berth runs the whole Agent in a sandbox of its own", "agent.sandbox tools.sandbox tools.exec.host agent.tools.exec.host"},
	{"It reaches other machines or programs through the gateway, which only Berth may reach", "nodeHost cloudWorkers desktop acp agent.runtime tools.exec.node agent.tools.exec.node"},
	{"It starts a program of the machine that ran OpenClaw", "models.providers.*.localService browser.executablePath browser.profiles.*.executablePath security.installPolicy"},
	{"Each Agent runs by itself, and cannot pass work to the others", "broadcast tools.agentToAgent agent.subagents.allowAgents agent.systemAgent"},
	{"Nothing outside can reach an Agent's gateway, so it takes no webhooks", "hooks.enabled hooks.path hooks.token hooks.presets hooks.mappings hooks.gmail " +
		"hooks.defaultSessionKey hooks.allowRequestSessionKey hooks.allowedSessionKeyPrefixes hooks.allowedAgentIds"},
	{ownPluginsOnly, "plugins.load plugins.installs"},
}

const ownPluginsOnly = "Berth runs only the plugins that come with OpenClaw"

// OpenClaw refuses to start with any other provider of web search, unless its plugin is installed.
var (
	searchPath      = jsondoc.Path{"tools", "web", "search", "provider"}
	shippedSearches = []string{"gemini", "grok", "minimax", "ollama"}
)

// fileKey matches the keys that name a file or a directory.
var fileKey = regexp.MustCompile(`(File|Dirs?|extraPaths|modelPath|extensionPath|prefsPath)$`)

func (a *newAgent) dropOwned() {
	a.drop(func(path jsondoc.Path, v *jsondoc.Value) string {
		general := generalize(path)
		for _, group := range owned {
			for key := range strings.FieldsSeq(group.keys) {
				if slices.EqualFunc(general, strings.Split(key, "."), func(step, want string) bool { return want == "*" || step == want }) {
					return group.reason
				}
			}
		}
		switch {
		case fileKey.MatchString(v.Key()) && (isOnMachine(v) || slices.ContainsFunc(v.Children(), isOnMachine)):
			return "It names files of the machine that ran OpenClaw, which an Agent cannot see"
		case a.isForeignPlugin(path, v), slices.Equal(path, searchPath) && !slices.Contains(shippedSearches, v.Text()):
			return ownPluginsOnly
		case v.Key() == "agentRuntime" && !slices.Contains([]harness.ID{harness.OpenClaw, harness.Codex}, harness.ID(v.At("id").Text())):
			return "Berth runs a model in OpenClaw or in Codex, and uses OpenClaw for this one"
		case v.Key() == "heartbeat" && a.isOther(v.At("agentId")), slices.Equal(path, jsondoc.Path{"talk", "agentId"}) && a.isOther(v):
			return "It belongs to another agent"
		}
		return ""
	})
}

// generalize turns the start of a path into an agent's settings into "agent".
func generalize(path jsondoc.Path) jsondoc.Path {
	switch {
	case len(path) > 2 && slices.Equal(path[:2], defaultsPath):
		return jsondoc.Path{"agent"}.To(path[2:]...)
	case len(path) > 3 && slices.Equal(path[:2], entriesPath):
		return jsondoc.Path{"agent"}.To(path[3:]...)
	}
	return path
}

func isOnMachine(v *jsondoc.Value) bool {
	return strings.HasPrefix(v.Text(), "/") || strings.HasPrefix(v.Text(), "~") || strings.Contains(v.Text(), `:\`)
}

func (a *newAgent) isOther(id *jsondoc.Value) bool {
	return id.Text() != "" && legacy.AgentID(id.Text()) != a.ID
}

// isForeignPlugin leaves plugins.allow alone, since an empty list would allow all.
func (a *newAgent) isForeignPlugin(path jsondoc.Path, v *jsondoc.Value) bool {
	if len(path) != 3 || path[0] != "plugins" || a.shipped == nil {
		return false
	}
	id := map[string]string{"entries": v.Key(), "slots": v.Text()}[path[1]]
	// Berth installs Slack's and Codex's where they are needed. The rest are slots' built-in choices.
	return !slices.Contains(a.shipped, id) && !slices.Contains([]string{"", slack, string(harness.Codex), "none", "legacy"}, id)
}
