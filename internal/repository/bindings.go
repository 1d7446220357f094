package repository

import (
	"context"
	"slices"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// The methods in this file are parts of operations on an Agent, which have authorized already.

// Resolve checks what an Agent asks for against the policy of this moment.
func (s *Service) Resolve(ctx context.Context, namespaceID string, asked Access) (bindings []Binding, err error) {
	var offered []Option
	for _, choice := range asked.Repositories[:min(len(asked.Repositories), MaxPerAgent)] {
		found, err := db.Get(ctx, s.DB, nil, scan, selectAll+` WHERE namespace_id = ? AND name_key = ?`, namespaceID, naming.Key(choice.Ref))
		if err != nil {
			return nil, err
		}
		if found.ID != "" {
			offered = append(offered, found.Option())
			bindings = append(bindings, Binding{found.ID, found.Ref, asked.ProfileOf(choice)})
		}
	}
	return bindings, asked.Check(offered)
}

// Confirm returns nil if the policy of this moment still permits each binding.
func (s *Service) Confirm(ctx context.Context, namespaceID string, bindings []Binding) error {
	var asked Access
	for _, b := range bindings {
		asked.Repositories = append(asked.Repositories, Choice{b.Ref, b.Profile})
	}
	_, err := s.Resolve(ctx, namespaceID, asked)
	return err
}

// Bind replaces an Agent's saved bindings.
func (s *Service) Bind(ctx context.Context, agentID string, bindings []Binding) error {
	return s.replace(ctx, "agent_repositories", "agent_id", agentID, bindings)
}

// Saved returns an Agent's saved bindings, in the order in which they were given.
func (s *Service) Saved(ctx context.Context, agentID string) ([]Binding, error) {
	return db.All(ctx, s.DB, func(row db.Row) (b Binding, err error) {
		err = row.Scan(&b.RepositoryID, &b.Ref, &b.Profile)
		return b, err
	}, `SELECT id, name, profile FROM agent_repositories AS saved JOIN repositories ON id = repository_id WHERE agent_id = ? ORDER BY saved.rowid`, agentID)
}

// Admit confirms a version's bindings, and lets the Git Proxy serve them.
func (s *Service) Admit(ctx context.Context, namespaceID, revisionID string, bindings []Binding) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.Confirm(ctx, namespaceID, bindings); err != nil {
			return err
		}
		return s.replace(ctx, "revision_repositories", "revision_id", revisionID, bindings)
	})
}

// Dismiss undoes [Service.Admit] for a version that is no longer in use.
func (s *Service) Dismiss(ctx context.Context, revisionID string) error {
	return s.replace(ctx, "revision_repositories", "revision_id", revisionID, nil)
}

func (s *Service) replace(ctx context.Context, table, owner, ownerID string, bindings []Binding) error {
	if err := s.DB.Exec(ctx, `DELETE FROM `+table+` WHERE `+owner+` = ?`, ownerID); err != nil {
		return err
	}
	for _, b := range bindings {
		if err := s.DB.Exec(ctx, `INSERT INTO `+table+` (`+owner+`, repository_id, profile) VALUES (?, ?, ?)`, ownerID, b.RepositoryID, b.Profile); err != nil {
			return err
		}
	}
	return nil
}

// Grant is what an Agent may do to a repository now.
type Grant struct {
	Repository
	Profile Profile
}

// Grants lists, by ref, the repositories that an Agent can reach. Each has the
// least of what was deployed, what is saved and what the repository permits. So
// narrowing any of them counts at once, and widening waits for a deploy.
func (s *Service) Grants(ctx context.Context, agentID string) ([]Grant, error) {
	grants, err := db.All(ctx, s.DB, func(row db.Row) (g Grant, err error) {
		var saved Profile
		var admitted []Profile
		g.Repository, err = scanWith(row, &saved, db.JSON(&admitted))
		g.Profile = saved.within(Full.among(admitted)).among(g.AllowedProfiles)
		return g, err
	}, `
		SELECT `+columns+`, profile, (
			SELECT json_group_array(admitted.profile) FROM agents JOIN revision_repositories AS admitted
			ON revision_id IN (active_revision_id, pending_revision_id)
			WHERE agents.id = saved.agent_id AND admitted.repository_id = saved.repository_id)
		FROM agent_repositories AS saved JOIN repositories ON id = repository_id WHERE agent_id = ? ORDER BY name_key`, agentID)
	return slices.DeleteFunc(grants, func(g Grant) bool { return g.Profile == "" }), err
}

// Grant returns one of [Service.Grants]. A refusal reads the same whether or not
// the repository exists.
func (s *Service) Grant(ctx context.Context, agentID, repositoryID string) (Grant, error) {
	grants, err := s.Grants(ctx, agentID)
	if err != nil {
		return Grant{}, err
	}
	if at := slices.IndexFunc(grants, func(g Grant) bool { return g.ID == repositoryID }); at >= 0 {
		return grants[at], nil
	}
	return Grant{}, fault.New(fault.Forbidden, "This Agent has no access to that repository. Add it under Repositories, and deploy the Agent")
}
