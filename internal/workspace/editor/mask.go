package editor

import (
	"context"

	"berth/internal/agent"
	"berth/internal/redact"
)

// Redactor masks whatever an Agent may have copied into its workspace, whether it
// is running, stopped or being deleted. It is part of an operation that has
// authorized already.
func (s *Service) Redactor(ctx context.Context, a agent.Agent) (*redact.Redactor, error) {
	// Its status still says that it is not running.
	a.Lifecycle = agent.Active
	values, err := s.secretValues(ctx, a)
	if err != nil {
		return nil, err
	}
	token, err := s.Agents.Token(ctx, a.ID)
	return redact.New(append(values, token)...), err
}
