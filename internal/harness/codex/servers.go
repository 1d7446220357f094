package codex

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth/internal/plugin"
)

const (
	// appsServer is Codex's own MCP server, which has every hosted plugin's tools.
	appsServer = "codex_apps"
	// tokenPrefix begins the variables that hold the tokens of MCP servers.
	tokenPrefix = "AGENT_MCP_TOKEN_"
	// maxAliasLength leaves a tool most of the 64 characters that its name may have.
	maxAliasLength = 24
)

var notInAlias = regexp.MustCompile(`[^a-z0-9]+`)

// aliases returns the servers' IDs by the names that Codex and the model know
// them by, which allow few characters: "@acme/notes.v2" is "acme_notes_v2".
func aliases(servers map[string]plugin.Endpoint) map[string]string {
	ids := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(servers)) {
		stem := notInAlias.ReplaceAllString(strings.ToLower(servers[id].Name), "_")
		if stem = strings.Trim(stem[:min(len(stem), maxAliasLength)], "_"); stem == "" {
			stem = "server"
		}
		alias := stem
		for n := 2; ids[alias] != "" || alias == appsServer; n++ {
			alias = stem + "_" + strconv.Itoa(n)
		}
		ids[alias] = id
	}
	return ids
}

func tokenVariable(alias string) string { return tokenPrefix + strings.ToUpper(alias) }

// serverSettings is Codex's mcp_servers table.
func serverSettings(selections plugin.Selections, servers map[string]plugin.Endpoint) object {
	all := object{}
	for alias, id := range aliases(servers) {
		one := toolSettings(selections[id])
		one["url"] = servers[id].URL
		if servers[id].Token != "" {
			one["bearer_token_env_var"] = tokenVariable(alias)
		}
		if limit := servers[id].CallLimit; limit > 0 {
			one["tool_timeout_sec"] = limit.Seconds()
		}
		all[alias] = one
	}
	return all
}

// toolSettings lists the exceptions to a selection's defaults, so that those
// also hold for a tool that the server adds later.
func toolSettings(selection plugin.Selection) object {
	modes, exceptions := object{}, []string{}
	for _, tool := range slices.Sorted(maps.Keys(selection.Tools)) {
		policy := selection.For(tool)
		modes[tool] = object{"approval_mode": approvalModes[policy.Approval]}
		if policy.IsOff() != selection.ToolDefaults.IsOff() {
			exceptions = append(exceptions, tool)
		}
	}
	list := "disabled_tools"
	if selection.ToolDefaults.IsOff() {
		list = "enabled_tools"
	}
	return object{"default_tools_approval_mode": approvalModes[selection.ToolDefaults.Approval], "tools": modes, list: exceptions}
}
