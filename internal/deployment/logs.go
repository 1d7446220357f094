package deployment

import (
	"context"

	"berth/internal/access"
	"berth/internal/compute"
)

const logTailLines = 30

// Logs returns the Agent's output after cursor, with its Secrets masked.
func (s *Service) Logs(ctx context.Context, actor access.Actor, namespaceID, agentID, cursor string) (compute.LogPage, error) {
	if _, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID); err != nil {
		return compute.LogPage{}, err
	}
	return s.Driver.Logs(ctx, agentID, cursor)
}

func (s *Service) logTail(ctx context.Context, agentID string) []string {
	page, err := s.Driver.Logs(ctx, agentID, "")
	if err != nil {
		s.Log.WarnContext(ctx, "logs not read", "agent", agentID, "error", err)
	}
	return page.Lines[max(0, len(page.Lines)-logTailLines):]
}
