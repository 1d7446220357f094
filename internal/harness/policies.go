package harness

import "berth/internal/plugin"

// PluginPolicies says what each way of running an Agent enforces of its plugins.
type PluginPolicies struct{ OpenClaw, Codex, FrontedCodex plugin.Policies }

// For returns those of a Harness. Codex may have a gateway in front of it.
func (p PluginPolicies) For(id ID, hasGateway bool) plugin.Policies {
	switch {
	case id != Codex:
		return p.OpenClaw
	case hasGateway:
		return p.FrontedCodex
	}
	return p.Codex
}
