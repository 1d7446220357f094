package capability

import (
	"context"
	"errors"

	"berth/internal/access"
)

// Permissions says which controls are worth offering to someone. Each operation
// still decides for itself.
type Permissions struct {
	Agents       Creation       `json:"agents"`
	Secrets      Creation       `json:"secrets"`
	Installation Administration `json:"installation"`
}

// Creation is whether resources of one kind may be created.
type Creation struct {
	Create bool `json:"create"`
}

// Administration is whether the Installation may be administered.
type Administration struct {
	Administer bool `json:"administer"`
}

// Permissions returns actor's own, in a Namespace where actor holds any Role.
func (s *Service) Permissions(ctx context.Context, actor access.Actor, namespaceID string) (Permissions, error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return Permissions{}, err
	}
	agents, agentsErr := s.Access.Allows(ctx, actor, access.Create, access.Agent(namespaceID, ""))
	secrets, secretsErr := s.Access.Allows(ctx, actor, access.Create, access.Secret(namespaceID, ""))
	admin, adminErr := s.Access.Allows(ctx, actor, access.Administer, access.Installation())
	return Permissions{Creation{agents}, Creation{secrets}, Administration{admin}}, errors.Join(agentsErr, secretsErr, adminErr)
}
