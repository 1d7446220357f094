package codex

import "berth/internal/plugin"

// PluginPolicies says what a launch enforces of an Agent's plugin selections.
var PluginPolicies = plugin.Policies{}
