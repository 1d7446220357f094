package codex

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"berth/internal/harness"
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

		// The Compute Driver is the sandbox. Codex's own cannot always nest in it.
		"approval_policy": "never",
		"sandbox_mode":    "danger-full-access",
		// A profile would reset the PATH, and a snapshot would put Secrets on disk.
		"allow_login_shell":                false,
		"features.shell_snapshot":          false,
		"shell_environment_policy.exclude": []string{"RUST_LOG"},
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
		// TOML spells strings, numbers, booleans and their arrays as JSON does.
		value, err := json.Marshal(settings[key])
		if err != nil {
			return nil, fmt.Errorf("encode %s: %w", key, err)
		}
		args = append(args, "--config", key+"="+string(value))
	}
	return args, nil
}
