package deployment

import (
	"berth/internal/configuration"
	"berth/internal/fault"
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

// checkManager refuses a version whose runtime would drop the tool without a word.
func (s Snapshot) checkManager() error {
	if !s.AgentManager {
		return nil
	}
	return fault.Under("/configuration", configuration.CheckCodexKeepsManager(s.Values))
}
