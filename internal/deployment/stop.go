package deployment

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/fault"
)

// Stop queues the end of the Agent's processes, and gives up a deploy under way.
func (s *Service) Stop(ctx context.Context, actor access.Actor, namespaceID, agentID string) (stopped agent.Agent, err error) {
	err = s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "stop", "")
		if err := a.RequireActive(); err != nil {
			return err
		}
		if err := s.Withdraw(ctx, a); err != nil {
			return err
		}
		if err := s.nudge(ctx, a.ID); err != nil {
			return err
		}
		stopped, err = s.Agents.Load(ctx, a.ID)
		return err
	})
	return stopped, err
}

// Withdraw records that an Agent should not run, and revokes its token. It is
// part of stopping and of deleting, which have authorized it.
func (s *Service) Withdraw(ctx context.Context, a agent.Agent) error {
	if a.PendingRevisionID != "" {
		v, err := s.Find(ctx, a.ID, a.PendingRevisionID)
		if err != nil {
			return err
		}
		v.Status, v.Canceled = Failed, true
		v.Error = fault.New(fault.ResourceConflict, "The Agent was stopped before this deploy finished")
		if err := s.conclude(ctx, a, v); err != nil {
			return err
		}
	}
	return s.recordStopped(ctx, a.ID)
}

func (s *Service) recordStopped(ctx context.Context, agentID string) error {
	if err := s.Gateway.Revoke(ctx, agentID); err != nil {
		return err
	}
	if err := s.Agents.RevokeToken(ctx, agentID); err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `DELETE FROM launches WHERE agent_id = ?`, agentID); err != nil {
		return err
	}
	return s.DB.Exec(ctx, `UPDATE agents SET desired_state = 'stopped', failure = '' WHERE id = ?`, agentID)
}
