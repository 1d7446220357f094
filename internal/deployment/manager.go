package deployment

import (
	"berth/internal/manager/policy"
	"berth/internal/plugin"
)

// managerID sorts before every registered MCP server, none of which can then take its name.
const managerID = "berth"

// offerManager adds Berth's own MCP server. It is no plugin, so the runtime
// has no policy for it and leaves the asking to Berth.
func (r *rollout) offerManager() {
	if r.version.AgentManager && len(r.version.Repositories) > 0 {
		r.spec.Servers[managerID] = plugin.Endpoint{
			Name: "Berth", URL: r.placement.BerthURL + policy.Path, Token: r.spec.AgentToken, CallLimit: policy.CallLimit,
		}
	}
}
