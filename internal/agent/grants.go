package agent

import (
	"context"
	"slices"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
)

// Principal is the identity under which an Agent's Secrets are opened.
func (a Agent) Principal() access.Actor {
	return access.Actor{ID: a.ServicePrincipalID, Name: a.Name}
}

// Grant lets an Agent operate each Secret that it is bound to and does not hold
// yet. Being able to operate a Secret is what lets actor grant it.
func (s *Service) Grant(ctx context.Context, actor access.Actor, a Agent) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		bound, held, err := s.grants(ctx, a)
		if err != nil {
			return err
		}
		for _, id := range bound {
			if slices.Contains(held, id) {
				continue
			}
			scope := access.Secret(a.NamespaceID, id)
			err := s.Access.Change(ctx, actor, access.Operate, scope, func(ctx context.Context) error {
				audit.Describe(ctx, "grant", "To the Agent “"+a.Name+"”")
				return s.Access.Bind(ctx, a.ServicePrincipalID, access.AgentGrant, scope)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// DropUnusedGrants takes back each Secret that neither the Agent nor a version
// of it in use is bound to.
func (s *Service) DropUnusedGrants(ctx context.Context, a Agent) error {
	bound, held, err := s.grants(ctx, a)
	if err != nil {
		return err
	}
	for _, id := range held {
		if slices.Contains(bound, id) {
			continue
		}
		if err := s.Access.Unbind(ctx, a.ServicePrincipalID, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) grants(ctx context.Context, a Agent) (bound, held []string, err error) {
	if bound, err = s.boundSecrets(ctx, a); err != nil {
		return nil, nil, err
	}
	held, err = s.Access.Scopes(ctx, a.ServicePrincipalID)
	return bound, held, err
}

func (s *Service) boundSecrets(ctx context.Context, a Agent) ([]string, error) {
	return db.All(ctx, s.DB, db.Column[string], `SELECT DISTINCT secret_id FROM agent_secrets WHERE agent_id = ? ORDER BY 1`, a.ID)
}
