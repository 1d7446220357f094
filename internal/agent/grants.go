package agent

import (
	"context"
	"slices"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
)

// Principal is the identity under which an Agent's credentials are used.
func (a Agent) Principal() access.Actor {
	return access.Actor{ID: a.ServicePrincipalID, Name: a.Name}
}

// Grant lets an Agent operate each Secret and Credential Source that it is bound
// to and does not hold yet. Being able to operate one is what lets actor grant it.
func (s *Service) Grant(ctx context.Context, actor access.Actor, a Agent) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		needed, held, err := s.grants(ctx, a)
		if err != nil {
			return err
		}
		for _, scope := range needed {
			if slices.Contains(held, scope.ID) {
				continue
			}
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

// DropUnusedGrants takes back whatever neither the Agent nor a version of it in
// use is bound to.
func (s *Service) DropUnusedGrants(ctx context.Context, a Agent) error {
	needed, held, err := s.grants(ctx, a)
	if err != nil {
		return err
	}
	for _, id := range held {
		if slices.ContainsFunc(needed, func(r access.Resource) bool { return r.ID == id }) {
			continue
		}
		if err := s.Access.Unbind(ctx, a.ServicePrincipalID, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) grants(ctx context.Context, a Agent) (needed []access.Resource, held []string, err error) {
	if needed, err = s.needs(ctx, a); err != nil {
		return nil, nil, err
	}
	held, err = s.Access.Scopes(ctx, a.ServicePrincipalID)
	return needed, held, err
}

func (s *Service) needs(ctx context.Context, a Agent) ([]access.Resource, error) {
	return db.All(ctx, s.DB, func(row db.Row) (access.Resource, error) {
		needed := access.Resource{NamespaceID: a.NamespaceID}
		err := row.Scan(&needed.Kind, &needed.ID)
		return needed, err
	}, `SELECT DISTINCT kind, resource_id FROM agent_needs WHERE agent_id = ? ORDER BY 2`, a.ID)
}
