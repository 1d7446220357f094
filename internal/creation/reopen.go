package creation

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Fix opens an Agent that has never deployed in a new draft, and returns the
// draft's ID. Submitting it changes that Agent and deploys it again.
func (s *Service) Fix(ctx context.Context, actor access.Actor, namespaceID, agentID string) (string, error) {
	form, err := s.reopen(ctx, actor, access.Update, namespaceID, agentID)
	if err != nil {
		return "", err
	}
	return form.ID, s.save(ctx, form)
}

// RollBack deletes an Agent that has never deployed, and returns the ID of a
// new draft that holds everything it was made from. Both happen or neither.
func (s *Service) RollBack(ctx context.Context, actor access.Actor, namespaceID, agentID string) (draftID string, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context) error {
		form, err := s.reopen(ctx, actor, access.Delete, namespaceID, agentID)
		if err != nil {
			return err
		}
		if _, err := s.Deletions.Request(ctx, actor, namespaceID, agentID); err != nil {
			return err
		}
		draftID, form.Fixes = form.ID, nil
		return s.save(ctx, form)
	})
	return draftID, err
}

func (s *Service) reopen(ctx context.Context, actor access.Actor, action access.Action, namespaceID, agentID string) (Form, error) {
	a, err := s.Agents.GetFor(ctx, actor, action, namespaceID, agentID)
	if err != nil {
		return Form{}, err
	}
	// The form shows workspace files, which only an operator may read.
	if err := s.Access.Require(ctx, actor, access.Operate, access.Agent(namespaceID, agentID)); err != nil {
		return Form{}, err
	}
	if err := fault.Join(a.RequireActive(), a.RequireNeverDeployed(), s.Agents.RequireSecrets(ctx, actor, a)); err != nil {
		return Form{}, err
	}
	form, err := s.Open(ctx, actor, namespaceID, NewDraftID())
	if err != nil {
		return Form{}, err
	}
	config, err := s.Configurations.Find(ctx, namespaceID, a.ConfigurationID)
	if err != nil {
		return Form{}, err
	}
	files, err := s.Agents.InitialFiles(ctx, a)
	form.Draft = draft.Reopen(a.Name, config.Values, config.SecretBindings.SecretIDs(), a.HarnessAuth.SecretID(), files)
	form.Fixes = &Original{AgentID: a.ID, ConfigurationID: config.ID, Generation: config.Generation}
	return form, err
}

// replaceAgent is the Agent stage of a form that fixes one.
func (w *work) replaceAgent(ctx context.Context, original Original, in agent.Input) (agent.Agent, error) {
	namespaceID := w.form.NamespaceID
	current, err := w.Agents.GetFor(ctx, w.actor, access.Update, namespaceID, original.AgentID)
	if err != nil {
		return current, err
	}
	config, err := w.Configurations.Find(ctx, namespaceID, current.ConfigurationID)
	if err != nil {
		return current, err
	}
	if config.ID != original.ConfigurationID || config.Generation != original.Generation {
		return current, fault.New(fault.ResourceConflict,
			"“%s” was changed after this form was opened. Open the Agent to see that change; your text stays in this draft", current.Name)
	}
	updated, err := w.Agents.Update(ctx, w.actor, namespaceID, current.ID, agent.Patch{
		Name: &in.Name, ConfigurationID: &in.ConfigurationID, HarnessAuth: &in.HarnessAuth, InitialFiles: in.InitialFiles,
	})
	if err != nil {
		return current, err
	}
	return updated, w.Configurations.DeleteIfUnused(ctx, namespaceID, config.ID)
}
