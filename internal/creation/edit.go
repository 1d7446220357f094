package creation

import (
	"context"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/deployment"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Original is the saved Agent that a form edits.
type Original struct {
	AgentID string `json:"agentId"`
	// Settings are the Agent's as the author last saw them, in the words of settingsOf.
	Settings string `json:"settings"`
	// HasWorkspace means that its files are past being set by the form.
	HasWorkspace bool `json:"hasWorkspace,omitempty"`
	// Touched means that the author has changed something.
	Touched bool `json:"touched,omitempty"`
	// Conflict is set by a submit that found the Agent changed by someone else.
	Conflict *Conflict `json:"conflict,omitempty"`
}

// Conflict is both versions of an Agent's settings.
type Conflict struct {
	Saved string `json:"saved"`
	Typed string `json:"typed"`
}

// Overwrite submits the form in place of the version that its conflict shows,
// and of no later one.
type Overwrite struct{}

func (Overwrite) run(ctx context.Context, w *work) error {
	if edits := w.form.Edits; edits != nil && edits.Conflict != nil {
		edits.Settings = edits.Conflict.Saved
	}
	return Submit{}.run(ctx, w)
}

// refuseIfStale keeps both versions in the form if the Agent has changed since the
// author saw it.
func (w *work) refuseIfStale(ctx context.Context, typed agent.Proposal) (agent.Agent, error) {
	edits := w.form.Edits
	current, err := w.Agents.GetFor(ctx, w.actor, access.Update, w.form.NamespaceID, edits.AgentID)
	if err != nil {
		return current, err
	}
	saved, err := w.settingsOf(ctx, current)
	if edits.Conflict = nil; err != nil || saved == edits.Settings {
		return current, err
	}
	edits.Conflict = &Conflict{Saved: saved, Typed: settingsText(*typed.Name, deployment.Snapshot{
		Values: typed.Configuration.Values, SecretBindings: typed.Configuration.SecretBindings, HarnessAuth: typed.HarnessAuth,
		ExecutionMode: w.form.Draft.Harness.Mode(), NativeAdmin: typed.NativeAdmin,
	})}
	return current, fault.New(fault.ResourceConflict, "“%s” was changed after you opened this form. Compare the two versions below", current.Name)
}

// saveEdits writes the Configuration and the Agent together, and deploys if asked.
func (w *work) saveEdits(ctx context.Context, plan draft.Plan, options agent.Options) error {
	typed := agent.Proposal{Name: &plan.Name, Configuration: w.configurationOf(plan), Options: options}
	err := w.DB.Write(ctx, func(ctx context.Context) error {
		a, err := w.refuseIfStale(ctx, typed)
		if err != nil {
			return err
		}
		if err := w.update(ctx, a, typed); err != nil {
			return err
		}
		var version deployment.Version
		if w.deploys() {
			if version, err = w.Deployments.Deploy(ctx, w.actor, a.NamespaceID, a.ID); err != nil {
				return err
			}
		}
		return w.finish(ctx, w.form.ID, a.ID, version.ID)
	})
	return w.reloadIfDone(ctx, err)
}

func (w *work) update(ctx context.Context, a agent.Agent, to agent.Proposal) error {
	config, err := w.Configurations.Find(ctx, a.NamespaceID, a.ConfigurationID)
	if err != nil {
		return err
	}
	if !holds(config, to.Configuration) {
		_, err := w.Agents.UpdateConfiguration(ctx, w.actor, a.NamespaceID, config.ID, configuration.Patch{
			ExpectedGeneration: config.Generation, Values: to.Configuration.Values, SecretBindings: to.Configuration.SecretBindings,
		})
		if err != nil {
			return fault.Under("/configuration", err)
		}
	}
	patch := agent.Patch{Name: to.Name, HarnessAuth: &to.HarnessAuth, NativeAdmin: &to.NativeAdmin}
	if !w.form.Edits.HasWorkspace {
		patch.InitialFiles = to.InitialFiles
	}
	_, err = w.Agents.Update(ctx, w.actor, a.NamespaceID, a.ID, patch)
	return err
}

func (s *Service) settingsOf(ctx context.Context, a agent.Agent) (string, error) {
	snapshot, err := s.Deployments.SnapshotOf(ctx, a)
	return settingsText(a.Name, snapshot), err
}

func settingsText(name string, snapshot deployment.Snapshot) string {
	return "Name: " + name + "\n" + snapshot.Text()
}
