package agent

import (
	"cmp"
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/live"
	"berth/internal/naming"
	"berth/internal/secret"
	"berth/internal/workspace"
)

// Service holds the operations on Agents' records.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Secrets        *secret.Service
	Configurations *configuration.Service
	Connections    *connection.Service
	Driver         compute.Driver
	// Changes is signalled, by Agent ID, whenever anything about an Agent changes.
	Changes *live.Hub
}

// Create saves an Agent, its service principal and its initial files together,
// and makes actor its Owner. Actor must be able to update the Configuration and
// to operate every Secret that the Agent would use.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (created Agent, err error) {
	target := access.Agent(namespaceID, naming.NewID("agt"))
	err = s.Access.Change(ctx, actor, access.Create, target, func(ctx context.Context) error {
		files, filesErr := in.files()
		if err := fault.Join(naming.Check(nameLabel, in.Name), s.checkPlacement(in.Options), filesErr); err != nil {
			return err
		}
		if err := s.requireUsable(ctx, actor, namespaceID, in.ConfigurationID, in.HarnessAuth); err != nil {
			return err
		}
		if err := s.insert(ctx, target, in); err != nil {
			return err
		}
		if err := s.stageFiles(ctx, target.ID, files); err != nil {
			return err
		}
		if err := s.Access.Bind(ctx, actor.ID, access.Owner, target); err != nil {
			return err
		}
		created, err = s.find(ctx, namespaceID, target.ID)
		return err
	})
	return created, err
}

// Update edits an Agent. A running one takes the change at its next deploy.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Agent, err error) {
	err = s.Change(ctx, actor, access.Update, namespaceID, id, func(ctx context.Context, a Agent) error {
		a = patch.appliedTo(a)
		if err := fault.Join(a.RequireActive(), naming.Check(nameLabel, a.Name), checkMethod(a.HarnessAuth)); err != nil {
			return err
		}
		if err := s.requireUsable(ctx, actor, namespaceID, a.ConfigurationID, a.HarnessAuth); err != nil {
			return err
		}
		err := s.DB.Exec(ctx, `UPDATE agents SET name = ?, name_key = ?, configuration_id = ?, key_secret_id = nullif(?, '') WHERE id = ?`,
			a.Name, naming.Key(a.Name), a.ConfigurationID, a.HarnessAuth.SecretID(), id)
		if err != nil {
			return db.IfDuplicate(err, naming.Taken("Agent", a.Name))
		}
		if err := s.restageFiles(ctx, a, patch.InitialFiles); err != nil {
			return err
		}
		if err := s.DropUnusedGrants(ctx, a); err != nil {
			return err
		}
		updated, err = s.find(ctx, namespaceID, id)
		return err
	})
	return updated, err
}

// UpdateConfiguration edits a Configuration. Since that can change where an
// Agent's key is sent, actor must be able to operate the key of each Agent that
// uses it.
func (s *Service) UpdateConfiguration(ctx context.Context, actor access.Actor, namespaceID, id string, patch configuration.Patch) (updated configuration.Configuration, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if updated, err = s.Configurations.Update(ctx, actor, namespaceID, id, patch); err != nil {
			return err
		}
		users, err := db.All(ctx, s.DB, s.scan, selectAgents+` WHERE a.configuration_id = ?`, id)
		if err != nil {
			return err
		}
		for _, a := range users {
			if err := s.requireUsableKey(ctx, actor, namespaceID, a.HarnessAuth); err != nil {
				return err
			}
			if err := s.DropUnusedGrants(ctx, a); err != nil {
				return err
			}
			s.Notify(ctx, a.ID)
		}
		return nil
	})
	return updated, err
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
	principal, err := s.Access.AddPrincipal(ctx, "sp", "Agent "+target.ID)
	if err != nil {
		return err
	}
	err = s.DB.Exec(ctx, `
		INSERT INTO agents (id, namespace_id, name, name_key, principal_id, configuration_id, key_secret_id, execution_mode, defaults_id, created_at)
		VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?)`,
		target.ID, target.NamespaceID, in.Name, naming.Key(in.Name), principal.ID, in.ConfigurationID,
		in.HarnessAuth.SecretID(), cmp.Or(in.ExecutionMode, compute.Embedded), workspace.DefaultsID(), time.Now())
	return db.IfDuplicate(err, naming.Taken("Agent", in.Name))
}

func (s *Service) stageFiles(ctx context.Context, id string, files workspace.Files) error {
	return s.DB.Exec(ctx, `INSERT OR REPLACE INTO initial_files (agent_id, name, content) SELECT ?, key, value FROM json_each(?)`, id, db.JSON(files))
}

func (s *Service) restageFiles(ctx context.Context, a Agent, given workspace.Files) error {
	if given == nil {
		return nil
	}
	if err := a.RequireNeverDeployed(); err != nil {
		return err
	}
	files, err := Options{InitialFiles: given}.files()
	if err != nil {
		return err
	}
	return s.stageFiles(ctx, a.ID, files)
}

// requireUsable keeps anyone from reaching a Secret through an Agent.
func (s *Service) requireUsable(ctx context.Context, actor access.Actor, namespaceID, configurationID string, auth *HarnessAuth) error {
	const path = "/configurationId"
	if configurationID == "" {
		return fault.Invalid(path, "Enter the ID of the Agent's Configuration")
	}
	if err := s.Access.Require(ctx, actor, access.Update, access.Configuration(namespaceID, configurationID)); err != nil {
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

func (s *Service) requireUsableKey(ctx context.Context, actor access.Actor, namespaceID string, auth *HarnessAuth) error {
	switch {
	case auth == nil:
		return nil
	case auth.Source == nil:
		return fault.Invalid(sourcePath, "Choose the Secret that holds the API key")
	}
	return s.Secrets.RequireUsable(ctx, actor, namespaceID, sourcePath, *auth.Source)
}

func (p Patch) appliedTo(a Agent) Agent {
	if p.Name != nil {
		a.Name = *p.Name
	}
	if p.ConfigurationID != nil {
		a.ConfigurationID = *p.ConfigurationID
	}
	if p.HarnessAuth != nil {
		a.HarnessAuth = *p.HarnessAuth
	}
	return a
}
