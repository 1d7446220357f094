package fronted

import (
	"berth/internal/harness"
	"berth/internal/harness/codex"
	"berth/internal/harness/openclaw"
)

// AllPolicies gathers what each runtime enforces, alone and as this pair.
func AllPolicies() harness.PluginPolicies {
	return harness.PluginPolicies{OpenClaw: openclaw.PluginPolicies, Codex: codex.PluginPolicies, FrontedCodex: PluginPolicies}
}
