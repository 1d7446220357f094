package codex

import "berth/internal/plugin"

var approvals = []plugin.Approval{plugin.NoApproval, plugin.WriteActions, plugin.AllActions, plugin.ProviderDefault}

// PluginPolicies says what a launch enforces of an Agent's plugin selections.
// Codex takes a reviewer for a whole hosted plugin, and none for an MCP server.
var PluginPolicies = plugin.Policies{
	plugin.Server: {
		Defaults:  plugin.PolicyControls{Enabled: true, Approvals: approvals, Reviewers: []plugin.Reviewer{plugin.Human}},
		Tools:     plugin.PolicyControls{Enabled: true, Approvals: approvals},
		Approvers: true,
	},
	plugin.Hosted: {
		Defaults:  plugin.PolicyControls{Enabled: true, Approvals: approvals, Reviewers: []plugin.Reviewer{plugin.Human, plugin.Auto}},
		Tools:     plugin.PolicyControls{Enabled: true, Approvals: approvals},
		Approvers: true,
	},
}

// approvalModes are Codex's words. Its "approve" means that it does so itself.
var approvalModes = map[plugin.Approval]string{
	"":                     "approve",
	plugin.NoApproval:      "approve",
	plugin.WriteActions:    "writes",
	plugin.AllActions:      "prompt",
	plugin.ProviderDefault: "auto",
}

var reviewers = map[plugin.Reviewer]string{"": "user", plugin.Human: "user", plugin.Auto: "auto_review"}

// approvalPolicy lets only a plugin's calls ask. Under "never", Codex would run
// those unasked too.
func approvalPolicy(selections plugin.Selections) any {
	for _, selection := range selections {
		if selection.Enabled {
			return object{"granular": object{
				"mcp_elicitations": true, "sandbox_approval": false, "rules": false, "skill_approval": false, "request_permissions": false,
			}}
		}
	}
	return "never"
}
