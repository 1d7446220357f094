package creation

import (
	"context"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/deployment"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Original is the saved Agent that a form edits.
type Original struct {
	AgentID string `json:"agentId"`
	// Settings are the Agent's as the author last saw them, in the words of a [Conflict].
	Settings string `json:"settings"`
	// HasWorkspace means that its files are past being set by the form.
	HasWorkspace bool `json:"hasWorkspace,omitempty"`
	// Touched means that the author has changed something.
	Touched bool `json:"touched,omitempty"`
	// Conflict is set by a submit that found the Agent changed by someone else.
	Conflict *Conflict `json:"conflict,omitempty"`
}

// saveEdits writes the Configuration and the Agent together, and deploys if asked.
func (w *work) saveEdits(ctx context.Context, plan draft.Plan, options agent.Options) error {
	typed := agent.Proposal{Name: &plan.Name, Configuration: w.configurationOf(plan), Options: options}
	err := w.DB.Write(ctx, func(ctx context.Context) error {
		a, err := w.refuseIfStale(ctx, typed)
		if err != nil {
			return err
		}
		if a, err = w.update(ctx, a, typed); err != nil {
			return err
		}
		if err := w.grant(ctx, a); err != nil {
			return err
		}
		var version deployment.Version
		if w.deploys() {
			if version, err = w.Deployments.Deploy(ctx, w.actor, a.NamespaceID, a.ID); err != nil {
				return err
			}
		}
		return w.finish(ctx, w.form, a.ID, version.ID)
	})
	return w.reloadIfDone(ctx, err)
}

func (w *work) update(ctx context.Context, a agent.Agent, to agent.Proposal) (agent.Agent, error) {
	config, err := w.Configurations.Find(ctx, a.NamespaceID, a.ConfigurationID)
	if err != nil {
		return a, err
	}
	if !holds(config, to.Configuration) {
		_, err := w.Agents.UpdateConfiguration(ctx, w.actor, a.NamespaceID, config.ID, configuration.Patch{
			ExpectedGeneration: config.Generation, Values: to.Configuration.Values, SecretBindings: to.Configuration.SecretBindings,
		})
		if err != nil {
			return a, fault.Under("/configuration", err)
		}
	}
	patch := agent.Patch{
		Name: to.Name, HarnessAuth: &to.HarnessAuth, NativeAdmin: &to.NativeAdmin, Plugins: to.Plugins,
		RepositoryAccess: to.RepositoryAccess, ManagerPermissions: to.ManagerPermissions,
	}
	if !w.form.Edits.HasWorkspace && a.NeverDeployed() {
		patch.InitialFiles = to.InitialFiles
	}
	return w.Agents.Update(ctx, w.actor, a.NamespaceID, a.ID, patch)
}
