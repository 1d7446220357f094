package creation

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Edit opens a saved Agent in the form, and returns the draft's ID. Edits that
// actor left unfinished are continued.
func (s *Service) Edit(ctx context.Context, actor access.Actor, namespaceID, agentID string, deployNow bool) (draftID string, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		a, err := s.Agents.GetFor(ctx, actor, access.Update, namespaceID, agentID)
		if err != nil {
			return err
		}
		form, err := s.reopen(ctx, actor, a)
		if err != nil {
			return err
		}
		earlier, err := db.Get(ctx, s.DB, nil, s.scan, selectForms+` WHERE agent_id = ? AND author_id = ? AND sealed_form IS NOT NULL`, a.ID, actor.ID)
		if err != nil {
			return err
		}
		if earlier.Edits != nil {
			if form.ID = earlier.ID; earlier.Edits.Touched {
				form = earlier
			}
		}
		draftID, form.Draft.DeployNow = form.ID, deployNow
		return s.save(ctx, form)
	})
	return draftID, err
}

// RollBack deletes an Agent that has never deployed, and returns the ID of a
// new draft that holds everything it was made from. Both happen or neither.
func (s *Service) RollBack(ctx context.Context, actor access.Actor, namespaceID, agentID string) (draftID string, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		a, err := s.Agents.GetFor(ctx, actor, access.Delete, namespaceID, agentID)
		if err != nil {
			return err
		}
		// The form is where the Agent goes, so whoever cannot open that must not send it there.
		err = fault.Join(
			s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")),
			s.Access.Require(ctx, actor, access.Operate, access.Agent(namespaceID, agentID)),
		)
		if err := fault.Join(err, a.RequireNeverDeployed()); err != nil {
			return err
		}
		form, err := s.reopen(ctx, actor, a)
		if err != nil {
			return err
		}
		if _, err := s.Deletions.Request(ctx, actor, namespaceID, agentID); err != nil {
			return err
		}
		draftID, form.Edits = form.ID, nil
		return s.save(ctx, form)
	})
	return draftID, err
}

// reopen fills a new form from an Agent.
func (s *Service) reopen(ctx context.Context, actor access.Actor, a agent.Agent) (Form, error) {
	if err := fault.Join(a.RequireActive(), s.Agents.RequireCredentials(ctx, actor, a)); err != nil {
		return Form{}, err
	}
	config, err := s.Configurations.Find(ctx, a.NamespaceID, a.ConfigurationID)
	if err != nil {
		return Form{}, err
	}
	saved := draft.Saved{
		Name: a.Name, Values: config.Values, Bindings: config.SecretBindings.SecretIDs(), Plugins: a.Plugins,
		BrowserChat: a.NativeAdmin, RepositoryAccess: a.RepositoryAccess, ManagerPermissions: a.ManagerPermissions,
	}
	if saved.Credential, err = s.credentialOf(ctx, a.NamespaceID, a.HarnessAuth); err != nil {
		return Form{}, err
	}
	// Only an operator may read workspace files.
	operates, err := s.Access.Allows(ctx, actor, access.Operate, access.Agent(a.NamespaceID, a.ID))
	if err != nil {
		return Form{}, err
	}
	form := emptyForm(actor, a.NamespaceID, NewDraftID())
	form.Edits = &Original{AgentID: a.ID, HasWorkspace: !operates || !a.NeverDeployed()}
	if form.Edits.Settings, err = s.settingsOf(ctx, a); err != nil {
		return Form{}, err
	}
	if !form.Edits.HasWorkspace {
		if saved.Files, err = s.Agents.InitialFiles(ctx, a); err != nil {
			return Form{}, err
		}
		form.Edits.Settings += filesText(saved.Files)
	}
	form.Draft = draft.Reopen(saved)
	form.Unproven, err = s.unprovenKeyOf(ctx, actor, a)
	return form, err
}
