package agent

import (
	"context"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/workspace"
)

const filesPath = "/initialWorkspaceFiles"

// Preflight finds everything that would stop a proposal from being saved, and
// writes nothing. The fault lists every problem and has the code of the first.
// Whether a Secret exists and may be used is left to the writes.
func (s *Service) Preflight(ctx context.Context, actor access.Actor, namespaceID string, p Proposal) error {
	action := access.Create
	if p.Replaces != "" {
		action = access.Update
	}
	if err := s.Access.Require(ctx, actor, action, access.Agent(namespaceID, p.Replaces)); err != nil {
		return err
	}
	_, filesErr := p.files()
	return fault.Join(
		fault.Under("/configuration", p.Configuration.SecretBindings.CheckNamespace(namespaceID)),
		p.HarnessAuth.checkNamespace(namespaceID),
		fault.Under("/configuration", s.Configurations.Admit(ctx, p.Configuration)),
		s.checkModel(ctx, actor, p.Configuration),
		s.CheckTopology(ctx, namespaceID, p.Configuration.Values, p.Options),
		s.checkRepositories(ctx, actor, namespaceID, p),
		p.ManagerPermissions.Check(),
		filesErr,
		s.checkName(ctx, namespaceID, p),
	)
}

func (s *Service) checkModel(ctx context.Context, actor access.Actor, config configuration.Input) error {
	if !configuration.NamesModel(config.Values) {
		// An Agent can be saved without one; it just cannot be deployed.
		return nil
	}
	target, err := configuration.Model(config.Values)
	if err != nil {
		return fault.Under("/configuration", err)
	}
	return s.Connections.Permit(ctx, actor, target)
}

func (s *Service) checkName(ctx context.Context, namespaceID string, p Proposal) error {
	if p.Name == nil {
		return nil
	}
	if err := naming.Check(nameLabel, *p.Name); err != nil {
		return err
	}
	taken, err := s.NameIsTaken(ctx, namespaceID, *p.Name, p.Replaces)
	if taken {
		return naming.Taken("Agent", *p.Name)
	}
	return err
}

// NameIsTaken is for operations that have authorized saving an Agent. The one
// whose ID is except does not count.
func (s *Service) NameIsTaken(ctx context.Context, namespaceID, name, except string) (bool, error) {
	return db.Get(ctx, s.DB, nil, db.Column[bool],
		`SELECT 1 FROM agents WHERE namespace_id = ? AND name_key = ? AND id <> ?`, namespaceID, naming.Key(name), except)
}

func (o Options) files() (workspace.Files, error) {
	files, err := workspace.Complete(o.InitialFiles)
	var stale error
	if o.WorkspaceDefaultsID != "" && o.WorkspaceDefaultsID != workspace.DefaultsID() {
		stale = fault.At(fault.ResourceConflict, "/workspaceDefaultsId", "The default workspace files have changed since you started. Check the files and try again")
	}
	return files, fault.Join(fault.Under(filesPath, err), stale)
}
