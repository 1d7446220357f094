package agent

import (
	"context"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/manager/policy"
	"berth/internal/naming"
	"berth/internal/plugin"
	"berth/internal/workspace"
)

// Update edits an Agent. A running one takes the change at its next deploy.
// Actor must be able to operate its Secrets, both before and after.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Agent, err error) {
	err = s.Change(ctx, actor, access.Update, namespaceID, id, func(ctx context.Context, before Agent) error {
		a := patch.appliedTo(before)
		if err := fault.Join(a.RequireActive(), naming.Check(nameLabel, a.Name), a.HarnessAuth.checkShape()); err != nil {
			return err
		}
		if err := s.RequireCredentials(ctx, actor, before); err != nil {
			return err
		}
		// A rename is not held up by a rule that came after the Agent's settings.
		if patch.ConfigurationID != nil || patch.HarnessAuth != nil || patch.NativeAdmin != nil || patch.Plugins != nil {
			if err := s.acceptSettings(ctx, actor, before, a); err != nil {
				return err
			}
		}
		if err := s.store(ctx, a); err != nil {
			return err
		}
		if err := s.storeReach(ctx, actor, a, patch); err != nil {
			return err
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
// Agent's key is sent, actor must be able to operate the Secrets of each Agent
// that uses it, and to update each if there are several.
func (s *Service) UpdateConfiguration(ctx context.Context, actor access.Actor, namespaceID, id string, patch configuration.Patch) (updated configuration.Configuration, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.Access.Require(ctx, actor, access.Update, access.Configuration(namespaceID, id)); err != nil {
			return err
		}
		users, err := db.All(ctx, s.DB, s.scan, selectAgents+` WHERE a.namespace_id = ? AND a.configuration_id = ?`, namespaceID, id)
		if err != nil {
			return err
		}
		if err := s.requireEditable(ctx, actor, users); err != nil {
			return err
		}
		if updated, err = s.Configurations.Update(ctx, actor, namespaceID, id, patch); err != nil {
			return err
		}
		for _, a := range users {
			if err := s.DropUnusedGrants(ctx, a); err != nil {
				return err
			}
			s.Notify(ctx, a.ID)
		}
		return nil
	})
	return updated, err
}

func (s *Service) acceptSettings(ctx context.Context, actor access.Actor, before, next Agent) error {
	if next.ConfigurationID != before.ConfigurationID {
		if err := s.swapConfiguration(ctx, actor, before, next); err != nil {
			return err
		}
	}
	config, err := s.Configurations.Find(ctx, next.NamespaceID, next.ConfigurationID)
	if err != nil {
		return err
	}
	// Browser chat that was on may stay on, though the Installation has dropped it.
	o := Options{HarnessAuth: next.HarnessAuth, Plugins: next.Plugins, NativeAdmin: next.NativeAdmin && (s.HasBrowserChat || !before.NativeAdmin)}
	return fault.Join(s.accept(ctx, actor, config, o), s.requireUsableServers(ctx, actor, next.NamespaceID, next.Plugins, before.Plugins))
}

func (s *Service) store(ctx context.Context, a Agent) error {
	auth := a.HarnessAuth.flat()
	err := s.DB.Exec(ctx, `
		UPDATE agents SET name = ?, name_key = ?, configuration_id = ?, native_admin = ?,
		                  auth_method = ?, key_secret_kind = ?, key_secret_id = nullif(?, ''), key_source_id = nullif(?, '')
		WHERE id = ?`,
		a.Name, naming.Key(a.Name), a.ConfigurationID, a.NativeAdmin, auth.method, auth.secretKind, auth.secretID, auth.sourceID, a.ID)
	return db.IfDuplicate(err, naming.Taken("Agent", a.Name))
}

// storeReach saves the parts of a patch that say what the Agent can work with.
func (s *Service) storeReach(ctx context.Context, actor access.Actor, a Agent, patch Patch) error {
	if err := s.storeTools(ctx, a.ID, patch.Plugins, patch.ManagerPermissions); err != nil || patch.RepositoryAccess == nil {
		return err
	}
	return s.storeRepositories(ctx, actor, access.Agent(a.NamespaceID, a.ID), patch.RepositoryAccess.Complete(), false)
}

// storeTools leaves either as it is if it is nil.
func (s *Service) storeTools(ctx context.Context, agentID string, plugins plugin.Selections, rules policy.Rules) error {
	if err := s.storePlugins(ctx, agentID, plugins); err != nil {
		return err
	}
	return s.storeManagerPermissions(ctx, agentID, rules)
}

// swapConfiguration moves actor's own hold from the Configuration that an Agent
// is about to take to the one that it leaves, which would otherwise be nobody's.
func (s *Service) swapConfiguration(ctx context.Context, actor access.Actor, a, next Agent) error {
	if _, err := s.configurationFor(ctx, actor, a.NamespaceID, next.ConfigurationID); err != nil {
		return err
	}
	if err := s.Access.Unbind(ctx, actor.ID, next.ConfigurationID); err != nil {
		return err
	}
	left := access.Configuration(a.NamespaceID, a.ConfigurationID)
	isOwner, err := db.Get(ctx, s.DB, nil, db.Column[bool], `
		SELECT 1 FROM held_bindings WHERE actor_id = ? AND scope_id = ? AND role_id = ?`, actor.ID, a.ID, access.Owner)
	if err != nil || !isOwner {
		return err
	}
	isShared, err := db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT agent_count > 1 FROM configurations WHERE id = ?`, left.ID)
	if err != nil || isShared {
		return err
	}
	return s.Access.Bind(ctx, actor.ID, access.Owner, left)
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
	if p.Plugins != nil {
		a.Plugins = p.Plugins
	}
	if p.NativeAdmin != nil {
		a.NativeAdmin = *p.NativeAdmin
	}
	return a
}
