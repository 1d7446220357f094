package agent

import (
	"context"
	"encoding/json"
	"slices"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/manager/policy"
	"berth/internal/plugin"
	"berth/internal/workspace"
)

const selectAgents = selectColumns + ` FROM agents AS a`

const selectColumns = `
	SELECT a.id, a.namespace_id, a.name, a.principal_id, a.configuration_id,
	       (SELECT model FROM configurations WHERE id = a.configuration_id), a.harness, a.deployed_with,
	       a.auth_method, a.key_secret_kind, coalesce(a.key_secret_id, ''), coalesce(a.key_source_id, ''), a.native_admin, a.plugins,
	       a.repository_access, a.manager_permissions, a.desired_state, a.status,
	       coalesce(a.active_revision_id, ''), coalesce(a.pending_revision_id, ''), a.failure, a.created_at, a.age_key,
	       CASE a.status WHEN 'deleting' THEN EXISTS (
	           SELECT 1 FROM deletions WHERE agent_id = a.id AND state = 'failed') ELSE 0 END,
	       CASE a.desired_state WHEN 'running' THEN EXISTS (
	           SELECT 1 FROM revision_secrets AS started JOIN secrets ON secrets.id = secret_id
	           WHERE revision_id = a.active_revision_id AND started.generation <> secrets.generation) ELSE 0 END`

// Get returns an Agent.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Agent, error) {
	return s.GetFor(ctx, actor, access.Read, namespaceID, id)
}

// GetFor returns an Agent to an actor who may do action to it.
func (s *Service) GetFor(ctx context.Context, actor access.Actor, action access.Action, namespaceID, id string) (Agent, error) {
	if err := s.Access.Require(ctx, actor, action, access.Agent(namespaceID, id)); err != nil {
		return Agent{}, err
	}
	return s.find(ctx, namespaceID, id)
}

// Load is for jobs, which learn from the record whom to authorize.
func (s *Service) Load(ctx context.Context, id string) (Agent, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindAgent), s.scan, selectAgents+` WHERE a.id = ?`, id)
}

// InitialFiles returns the files that wait for the Agent's first deploy, or none
// once that has succeeded.
func (s *Service) InitialFiles(ctx context.Context, a Agent) (files workspace.Files, err error) {
	return db.Get(ctx, s.DB, nil, func(row db.Row) (workspace.Files, error) {
		err := row.Scan(db.JSON(&files))
		return files, err
	}, `SELECT json_group_object(name, content) FROM initial_files WHERE agent_id = ? AND name IN (SELECT value FROM json_each(?))`,
		a.ID, db.JSON(workspace.Names()))
}

func (s *Service) find(ctx context.Context, namespaceID, id string) (Agent, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindAgent), s.scan, selectAgents+` WHERE a.namespace_id = ? AND a.id = ?`, namespaceID, id)
}

func (s *Service) scan(row db.Row) (Agent, error) {
	a, err := scanRecord(row)
	s.observe(&a)
	return a, err
}

func (s *Service) observe(a *Agent) {
	a.Runtime.Status, a.Runtime.Reason = statusOf(*a, s.Driver.Observe(a.ID))
	a.Runtime.Older = a.DesiredState == ShouldRun && a.Runtime.DeployedWith != "" && !slices.Contains(s.Releases, a.Runtime.DeployedWith)
}

// scanRecord reads what is stored, which leaves out the status.
func scanRecord(row db.Row) (Agent, error) {
	var (
		a                              Agent
		auth                           flatAuth
		plugins, repositories, manager string
	)
	// Named string types are scanned as strings, which needs no reflection.
	err := row.Scan(&a.ID, &a.NamespaceID, &a.Name, &a.ServicePrincipalID, &a.ConfigurationID, &a.Model, (*string)(&a.Harness), &a.Runtime.DeployedWith,
		&auth.method, &auth.secretKind, &auth.secretID, &auth.sourceID, &a.NativeAdmin, &plugins,
		&repositories, &manager, (*string)(&a.DesiredState), (*string)(&a.Lifecycle),
		&a.ActiveRevisionID, &a.PendingRevisionID, &a.stored.failure, &a.CreatedAt, &a.stored.ageKey,
		&a.stored.deletionBlocked, &a.Runtime.NeedsRedeploy)
	a.HarnessAuth, a.ExecutionMode = auth.in(a.NamespaceID), a.Harness.Mode()
	// Most Agents have none of these, and a list need not parse that.
	if manager == "" {
		a.ManagerPermissions = policy.Default()
	} else if err == nil {
		err = json.Unmarshal([]byte(manager), &a.ManagerPermissions)
	}
	if a.RepositoryAccess = a.RepositoryAccess.Complete(); err == nil && repositories != "" {
		err = json.Unmarshal([]byte(repositories), &a.RepositoryAccess)
	}
	if a.Plugins = (plugin.Selections{}); err == nil && plugins != "{}" {
		err = json.Unmarshal([]byte(plugins), &a.Plugins)
	}
	return a, err
}
