package openclaw

import "berth/internal/plugin"

// PluginPolicies says what a launch enforces of an Agent's plugin selections.
// It has no approvals: OpenClaw holds a call only when a plugin's code asks.
var PluginPolicies = plugin.Policies{plugin.Bundled: toolSwitches, plugin.Server: toolSwitches}

var toolSwitches = plugin.Controls{
	Defaults: plugin.PolicyControls{Enabled: true},
	Tools:    plugin.PolicyControls{Enabled: true},
}
