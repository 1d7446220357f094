package agent

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/live"
	"berth/internal/mcpserver"
	"berth/internal/naming"
	"berth/internal/repository"
	"berth/internal/seal"
	"berth/internal/secret"
	"berth/internal/workspace"
)

// Service holds the operations on Agents' records.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Sealer         *seal.Sealer
	Secrets        *secret.Service
	Sources        *credential.Service
	Servers        *mcpserver.Service
	Repositories   *repository.Service
	Configurations *configuration.Service
	Connections    *connection.Service
	Driver         compute.Driver
	// Changes is signalled, by Agent ID, whenever anything about an Agent changes.
	Changes        *live.Hub
	HasBrowserChat bool
	// RequiresRepository refuses a new Agent that has no repository.
	RequiresRepository bool
	PluginPolicies     harness.PluginPolicies
	// Releases are the runtimes that Berth pins, each as [harness.Runtime] names itself.
	Releases []string
}

// Create saves an Agent, its service principal and its initial files together,
// and makes actor the Owner of it and so of its Configuration. Actor must be able
// to update the Configuration and to operate every Secret that the Agent would use.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (created Agent, err error) {
	target := access.Agent(namespaceID, naming.NewID("agt"))
	err = s.Access.Change(ctx, actor, access.Create, target, func(ctx context.Context) error {
		files, filesErr := in.files()
		if err := fault.Join(naming.Check(nameLabel, in.Name), filesErr); err != nil {
			return err
		}
		config, err := s.configurationFor(ctx, actor, namespaceID, in.ConfigurationID)
		if err != nil {
			return err
		}
		if err := s.accept(ctx, actor, config, in.Options); err != nil {
			return err
		}
		if err := s.requireUsableServers(ctx, actor, namespaceID, in.Plugins, nil); err != nil {
			return err
		}
		if err := s.insert(ctx, target, in); err != nil {
			return err
		}
		if err := s.storeTools(ctx, target.ID, in.Plugins, in.ManagerPermissions); err != nil {
			return err
		}
		if err := s.storeRepositories(ctx, actor, target, in.RepositoryAccess.Complete(), true); err != nil {
			return err
		}
		if err := s.stageFiles(ctx, target.ID, files); err != nil {
			return err
		}
		if err := s.Access.Bind(ctx, actor.ID, access.Owner, target); err != nil {
			return err
		}
		// Whoever is removed from the Agent must not keep a way in through its Configuration.
		if err := s.Access.Unbind(ctx, actor.ID, in.ConfigurationID); err != nil {
			return err
		}
		created, err = s.find(ctx, namespaceID, target.ID)
		return err
	})
	return created, err
}

// Change is the frame of every operation that changes a saved Agent: it
// authorizes, loads the Agent, runs write, audits and tells the watchers.
func (s *Service) Change(ctx context.Context, actor access.Actor, action access.Action, namespaceID, id string, write func(context.Context, Agent) error) error {
	return s.Access.Change(ctx, actor, action, access.Agent(namespaceID, id), func(ctx context.Context) error {
		a, err := s.find(ctx, namespaceID, id)
		if err != nil {
			return err
		}
		s.Notify(ctx, id)
		return write(ctx, a)
	})
}

// Notify tells an Agent's watchers to look again, once ctx's transaction has committed.
func (s *Service) Notify(ctx context.Context, id string) {
	db.AfterCommit(ctx, func() { s.Changes.Notify(id) })
}

func (s *Service) insert(ctx context.Context, target access.Resource, in Input) error {
	principal, err := s.Access.AddPrincipal(ctx, access.OfAgent, target.NamespaceID, "Agent "+target.ID)
	if err != nil {
		return err
	}
	auth := in.HarnessAuth.flat()
	err = s.DB.Exec(ctx, `
		INSERT INTO agents (id, namespace_id, name, name_key, principal_id, configuration_id,
		                    auth_method, key_secret_kind, key_secret_id, key_source_id, native_admin, defaults_id, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''), ?, ?, ?)`,
		target.ID, target.NamespaceID, in.Name, naming.Key(in.Name), principal.ID, in.ConfigurationID,
		auth.method, auth.secretKind, auth.secretID, auth.sourceID, in.NativeAdmin, workspace.DefaultsID(), time.Now())
	return db.IfDuplicate(err, naming.Taken("Agent", in.Name))
}

func (s *Service) stageFiles(ctx context.Context, id string, files workspace.Files) error {
	return s.DB.Exec(ctx, `INSERT OR REPLACE INTO initial_files (agent_id, name, content) SELECT ?, key, value FROM json_each(?)`, id, db.JSON(files))
}
