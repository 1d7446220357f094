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
	// UsesAllSecrets is what it takes to use a Secret that one has just created.
	UsesAllSecrets bool `json:"-"`
}

// Creation is whether resources of one kind may be created.
type Creation struct {
	Create bool `json:"create"`
}

// Administration is whether the Installation may be administered.
type Administration struct {
	Administer bool `json:"administer"`
}

// SecretPermissions names the Secrets that someone can see but not use.
type SecretPermissions struct {
	OperateDenied []string `json:"operateDenied"`
}

// Permissions returns actor's own, in a Namespace where actor holds any Role.
func (s *Service) Permissions(ctx context.Context, actor access.Actor, namespaceID string) (Permissions, error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return Permissions{}, err
	}
	var failures []error
	may := func(action access.Action, target access.Resource) bool {
		allowed, err := s.Access.Allows(ctx, actor, action, target)
		failures = append(failures, err)
		return allowed
	}
	held := Permissions{
		Agents:         Creation{may(access.Create, access.Agent(namespaceID, ""))},
		Secrets:        Creation{may(access.Create, access.Secret(namespaceID, ""))},
		Installation:   Administration{may(access.Administer, access.Installation())},
		UsesAllSecrets: may(access.Operate, access.Secret(namespaceID, "")),
	}
	return held, errors.Join(failures...)
}

// SecretPermissions tells someone who may read a Namespace which Secrets their
// Agents cannot have. Someone who may not create Agents is told of none.
func (s *Service) SecretPermissions(ctx context.Context, actor access.Actor, namespaceID string) (SecretPermissions, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Namespace(namespaceID)); err != nil {
		return SecretPermissions{}, err
	}
	if creates, err := s.Access.Allows(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil || !creates {
		return SecretPermissions{OperateDenied: []string{}}, err
	}
	denied, err := s.DeniedSecrets(ctx, actor, namespaceID, nil)
	return SecretPermissions{OperateDenied: denied}, err
}

// DeniedSecrets is [secret.Service.Denied], beside the form's other reads.
func (s *Service) DeniedSecrets(ctx context.Context, actor access.Actor, namespaceID string, among []string) ([]string, error) {
	return s.Secrets.Denied(ctx, actor, namespaceID, among)
}
