package agent

import (
	"context"
	"encoding/json"
	"maps"

	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/manager/policy"
)

// WantsManager reports whether the agent_manager tool could do anything for the Agent.
func (a Agent) WantsManager() bool {
	return len(a.RepositoryAccess.Repositories) > 0 && !a.ManagerPermissions.DeniesAll()
}

// checkManager refuses permissions for a tool that the runtime would not offer.
func checkManager(values json.RawMessage, o Options) error {
	if !(Agent{RepositoryAccess: o.RepositoryAccess.Complete(), ManagerPermissions: o.ManagerPermissions}).WantsManager() {
		return nil
	}
	return fault.Under("/configuration", configuration.CheckCodexKeepsManager(values))
}

func (s *Service) storeManagerPermissions(ctx context.Context, agentID string, rules policy.Rules) error {
	if err := rules.Check(); err != nil || rules == nil {
		return err
	}
	var stored any = db.JSON(rules)
	if maps.Equal(rules, policy.Default()) {
		stored = ""
	}
	return s.DB.Exec(ctx, `UPDATE agents SET manager_permissions = ? WHERE id = ?`, stored, agentID)
}
