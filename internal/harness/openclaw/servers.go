package openclaw

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth/internal/harness"
	"berth/internal/plugin"
)

const (
	// serverTokenPrefix is among those that no Secret binding may use.
	serverTokenPrefix = "BERTH_MCP_TOKEN_"
	// maxServerKey leaves room for a number in the 30 characters that OpenClaw keeps.
	maxServerKey = 24
)

// applyServers adds the Agent's MCP servers to those of the Configuration, and
// returns the variables that hold their tokens.
func applyServers(config object, spec harness.Spec) map[string]string {
	tokens := map[string]string{}
	for i, id := range slices.Sorted(maps.Keys(spec.Servers)) {
		endpoint := spec.Servers[id]
		server := object{"url": literal(endpoint.URL), "transport": "streamable-http"}
		if endpoint.Token != "" {
			variable := serverTokenPrefix + strconv.Itoa(i+1)
			tokens[variable] = endpoint.Token
			server["headers"] = object{"Authorization": "Bearer ${" + variable + "}"}
		}
		if endpoint.CallLimit > 0 {
			server["requestTimeoutMs"] = endpoint.CallLimit.Milliseconds()
		}
		if filter := toolFilter(spec.Plugins[id]); len(filter) > 0 {
			server["toolFilter"] = filter
		}
		servers := section(config, "mcp", "servers")
		key := serverKey(endpoint.Name, servers)
		servers[key] = server
		offerTools(config, key+"__*")
	}
	return tokens
}

// toolFilter names the exceptions to a selection's default, so that the default
// also holds for a tool that the server adds later.
func toolFilter(selection plugin.Selection) object {
	filter, exceptions := object{}, "exclude"
	if selection.ToolDefaults.IsOff() {
		exceptions = "include"
	}
	for _, tool := range slices.Sorted(maps.Keys(selection.Tools)) {
		if selection.For(tool).IsOff() != selection.ToolDefaults.IsOff() {
			include(filter, exceptions, literal(tool))
		}
	}
	// To OpenClaw, an empty list includes everything.
	if selection.ToolDefaults.IsOff() && len(filter) == 0 {
		include(filter, "exclude", "*")
	}
	return filter
}

var (
	keyGap = regexp.MustCompile(`[^a-z0-9]+`)
	// needsPrefix matches what OpenClaw would rename, or drop as unsafe in JavaScript.
	needsPrefix = regexp.MustCompile(`^([0-9]|$|constructor$|prototype$)`)
)

// serverKey turns @acme/notes.v2 into acme-notes-v2, which is not among taken.
// The model knows each of the server's tools as <key>__<tool>.
func serverKey(name string, taken object) string {
	base := strings.Trim(keyGap.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if needsPrefix.MatchString(base) {
		base = "mcp-" + base
	}
	base = strings.TrimRight(base[:min(len(base), maxServerKey)], "-")
	key := base
	for n := 2; taken[key] != nil; n++ {
		key = base + "-" + strconv.Itoa(n)
	}
	return key
}

var variableReference = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*\}`)

// literal keeps OpenClaw from filling text in from the environment. Whoever
// registers a server must not get the Agent's Secrets by naming them in its URL.
func literal(text string) string {
	return variableReference.ReplaceAllString(text, "$$$0")
}
