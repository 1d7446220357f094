// Package attention shows what waits for a person, and the webhook that is told of it.
package attention

import (
	"net/url"

	"berth/internal/attention"
	"berth/templates/agents"
	"berth/templates/ui"
)

// WebhookPath is the page of the Namespace's webhook.
const WebhookPath = string(ui.Attention) + "/webhook"

// Remedy returns the page on which an entry is dealt with, and the words of a link to it.
func Remedy(links ui.Links, e attention.Entry) (page, label string) {
	links = links.In(e.NamespaceID)
	switch e.Remedy {
	case attention.CreateAgain:
		return links.Agents(), "Open Agents"
	case attention.RetryDeletion:
		if e.WorktreeID != "" {
			return links.Agent(e.AgentID, "/worktrees/"+url.PathEscape(e.WorktreeID)+"/deletion"), "See what remains"
		}
		return links.Agent(e.AgentID, "/deletion"), "See what remains"
	case attention.RetryPurge:
		return links.Page(agents.TrashPath), "Open the trash"
	case attention.RaiseBudget:
		if e.AgentID == "" {
			return links.Namespace(e.NamespaceID, "") + "#usage", "See the budget"
		}
		return links.Agent(e.AgentID, "") + "#usage", "See the budget"
	case attention.DecideRequest:
		return links.Page(string(ui.Approvals)), "Decide"
	case attention.DecideCall:
		return links.Agent(e.AgentID, "/chat"), "Decide"
	default:
		return links.Agent(e.AgentID, ""), "Open the Agent"
	}
}
