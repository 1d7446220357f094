package fronted

import "berth/internal/plugin"

// PluginPolicies says what a launch enforces of an Agent's plugin selections.
// Codex has the plugins, but the gateway starts its threads, and decides for
// them that nothing asks for approval.
var PluginPolicies = plugin.Policies{plugin.Server: toolSwitches, plugin.Hosted: toolSwitches}

var toolSwitches = plugin.Controls{
	Defaults: plugin.PolicyControls{Enabled: true},
	Tools:    plugin.PolicyControls{Enabled: true},
}
