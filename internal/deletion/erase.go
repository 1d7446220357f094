package deletion

import (
	"context"

	"berth/internal/access"
	"berth/internal/fault"
)

// Erase removes an Agent that was made for something that then failed, and keeps
// nothing of it in the trash. It waits for the outcome, and needs nobody's
// permission, since the one who made the Agent may have lost theirs.
func (s *Service) Erase(ctx context.Context, namespaceID, agentID string) (d Deletion, err error) {
	_, err = s.Confirm(ctx, access.Cleanup, namespaceID, agentID, Consent{Force: true})
	if fault.Is(err, fault.AgentNotManaged) {
		return Deletion{Progress: Progress{State: Failed, Failure: fault.From(err).Message}}, nil
	} else if fault.Ignore(err, fault.NotFound) != nil {
		return d, err
	}
	err = s.Agents.Changes.Until(ctx, agentID, func() (_ bool, err error) {
		d, err = s.find(ctx, agentID)
		return !d.UnderWay(), err
	})
	if err != nil || d.State != Deleted {
		return d, err
	}
	if err := s.condemn(ctx, `agent_id = ?`, agentID); err != nil {
		return d, err
	}
	// The job would get to it, but perhaps only after a long purge of another.
	return d, s.purge(ctx, agentID)
}
