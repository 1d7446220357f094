package agent

import (
	"context"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
)

// The checks in this file keep anyone from reaching a Secret through an Agent.

// RequireSecrets returns nil if actor may operate each Secret that the Agent, or
// a version of it in use, is bound to.
func (s *Service) RequireSecrets(ctx context.Context, actor access.Actor, a Agent) error {
	if err := s.requireUsableKey(ctx, actor, a.NamespaceID, a.HarnessAuth); err != nil {
		return err
	}
	bound, err := s.boundSecrets(ctx, a)
	if err != nil {
		return err
	}
	for _, id := range bound {
		if err := s.Access.Require(ctx, actor, access.Operate, access.Secret(a.NamespaceID, id)); err != nil {
			return err
		}
	}
	return nil
}

// requireUsable returns nil if actor may give an Agent that Configuration and key.
func (s *Service) requireUsable(ctx context.Context, actor access.Actor, namespaceID, configurationID string, auth *HarnessAuth) error {
	const path = "/configurationId"
	if configurationID == "" {
		return fault.Invalid(path, "Enter the ID of the Agent's Configuration")
	}
	if err := s.requireTakeable(ctx, actor, access.Configuration(namespaceID, configurationID)); err != nil {
		return fault.Under(path, err)
	}
	config, err := s.Configurations.Find(ctx, namespaceID, configurationID)
	if err != nil {
		return fault.Under(path, err)
	}
	return fault.Join(
		s.requireUsableKey(ctx, actor, namespaceID, auth),
		fault.Under("/configuration", s.Configurations.RequireUsableSecrets(ctx, actor, namespaceID, config.SecretBindings)),
	)
}

// requireTakeable asks more of a Configuration that is in use, since one more
// Agent shares it with that Agent's Owners.
func (s *Service) requireTakeable(ctx context.Context, actor access.Actor, config access.Resource) error {
	if err := s.Access.Require(ctx, actor, access.Update, config); err != nil {
		return err
	}
	inUse, err := db.Get(ctx, s.DB, nil, db.Column[bool],
		`SELECT agent_count > 0 FROM configurations WHERE namespace_id = ? AND id = ?`, config.NamespaceID, config.ID)
	if err != nil || !inUse {
		return err
	}
	return s.Access.Require(ctx, actor, access.Administer, config)
}

// requireEditable returns nil if actor may change the Configuration of these Agents.
func (s *Service) requireEditable(ctx context.Context, actor access.Actor, users []Agent) error {
	for _, a := range users {
		// Owning one of them must not be a way into the others.
		if len(users) > 1 {
			if err := s.Access.Require(ctx, actor, access.Update, access.Agent(a.NamespaceID, a.ID)); err != nil {
				return err
			}
		}
		if err := s.RequireSecrets(ctx, actor, a); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) requireUsableKey(ctx context.Context, actor access.Actor, namespaceID string, auth *HarnessAuth) error {
	switch {
	case auth == nil:
		return nil
	case auth.Source == nil:
		return fault.Invalid(sourcePath, "Choose the Secret that holds the API key")
	}
	return s.Secrets.RequireUsable(ctx, actor, namespaceID, sourcePath, *auth.Source)
}
