package codex

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"berth/internal/harness"
	"berth/internal/plugin"
)

// The provider's ID is the same for every version of an Agent, because Codex
// lists only the threads of its current provider.
const (
	providerID  = "berth"
	providerKey = "model_providers." + providerID + "."
)

// settings holds no secret. Its keys are those of Codex's config.toml.
func settings(spec harness.Spec) object {
	all := object{
		"model":                  spec.Model.Model,
		"model_provider":         providerID,
		providerKey + "name":     providerID,
		providerKey + "base_url": spec.Model.BaseURL,
		providerKey + "wire_api": "responses",

		// Someone is waiting, and Codex retries even a rejected key.
		providerKey + "request_max_retries":     2,
		providerKey + "stream_max_retries":      2,
		"features.unbounded_connection_retries": false,

		"mcp_servers":        serverSettings(spec.Plugins, spec.Servers),
		"approval_policy":    approvalPolicy(spec.Plugins),
		"approvals_reviewer": reviewers[plugin.Human],
		// Codex would begin without the tools of a server that takes over a second.
		"mcp_optional_startup_grace_ms": 0,

		// The Compute Driver is the sandbox. Codex's own cannot always nest in it.
		"sandbox_mode": "danger-full-access",
		// A profile would reset the PATH, and a snapshot would put Secrets on disk.
		"allow_login_shell":                false,
		"features.shell_snapshot":          false,
		"shell_environment_policy.exclude": []string{"RUST_LOG", appsVariable, tokenPrefix + "*"},
		// A repository that happens to enclose the workspace is not the Agent's.
		"project_root_markers": []string{},

		// No call that nobody asked for. A goal would start turns by itself.
		"check_for_update_on_startup": false,
		"web_search":                  "disabled",
		"analytics.enabled":           false,
		"feedback.enabled":            false,
		"features.apps":               false,
		"features.plugins":            false,
		"features.goals":              false,
	}
	switch {
	case spec.AccessToken != "":
		all[providerKey+"requires_openai_auth"] = true
		all["chatgpt_base_url"] = chatgptURL(spec.Model.BaseURL)
	case spec.ModelKey != "":
		all[providerKey+"env_key"] = keyVariable
	}
	return all
}

// arguments puts settings on the command line, where they outrank config.toml,
// which the Agent can write.
func arguments(settings object) ([]string, error) {
	var args []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value, err := encode(settings[key])
		if err != nil {
			return nil, fmt.Errorf("encode %s: %w", key, err)
		}
		args = append(args, "--config", key+"="+value)
	}
	return args, nil
}

// encode writes a value as TOML, on one line. Codex splits a setting's key at
// each dot, so a name that someone else chose must be the key of a table.
func encode(value any) (string, error) {
	if _, isTable := value.(object); !isTable {
		// TOML spells strings, numbers, booleans and their arrays as JSON does.
		encoded, err := json.Marshal(value)
		return string(encoded), err
	}
	var line strings.Builder
	err := toml.NewEncoder(&line).SetTablesInline(true).Encode(object{"table": value})
	_, table, _ := strings.Cut(line.String(), "=")
	return strings.TrimSpace(table), err
}
