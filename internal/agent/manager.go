package agent

import (
	"context"
	"maps"

	"berth/internal/db"
	"berth/internal/manager/policy"
)

// WantsManager reports whether the agent_manager tool could do anything for the Agent.
func (a Agent) WantsManager() bool {
	return len(a.RepositoryAccess.Repositories) > 0 && !a.ManagerPermissions.DeniesAll()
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
