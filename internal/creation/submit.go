package creation

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Submit checks the form and runs each stage that the journal lacks. It never
// retries a write: after a refusal, the person submits again.
type Submit struct{}

func (Submit) run(ctx context.Context, w *work) error {
	plan, err := w.check(ctx)
	if err != nil {
		return err
	}
	// Before any stage, so that not even a typed key is saved.
	if w.form.Edits == nil && w.deploys() {
		if err := w.Deployments.RequireRoom(ctx, w.form.NamespaceID); err != nil {
			return err
		}
	}
	// A browser that goes away must not leave the stages half done.
	ctx = context.WithoutCancel(ctx)
	credential, err := w.credentialStages(ctx, plan)
	if err != nil {
		return err
	}
	switch options := w.optionsOf(plan, credential); {
	case w.form.Edits != nil:
		return w.saveEdits(ctx, plan, options)
	case w.deploys():
		return w.provision(ctx, plan, options)
	default:
		return w.saveAgent(ctx, plan, options)
	}
}

// deploys is never true of a page that did not show the choice, as when the
// capabilities were read only just now.
func (w *work) deploys() bool { return w.wasOfferedDeploy && w.form.Deploys() }

func (w *work) saveAgent(ctx context.Context, plan draft.Plan, options agent.Options) error {
	if err := w.configurationStage(ctx, w.configurationOf(plan)); err != nil {
		return err
	}
	in := agent.Input{Name: plan.Name, ConfigurationID: w.form.Journal[StageConfiguration].ResourceID, Options: options}
	if err := w.agentStage(ctx, in); err != nil {
		return err
	}
	return w.grantAndFinish(ctx)
}

// configurationStage reuses the saved Configuration only while that is exactly
// what the form would send.
func (w *work) configurationStage(ctx context.Context, in configuration.Input) error {
	if w.form.Journal.Has(StageConfiguration) {
		saved, err := w.Configurations.Get(ctx, w.actor, w.form.NamespaceID, w.form.Journal[StageConfiguration].ResourceID)
		if err != nil || holds(saved, in) {
			return err
		}
	}
	return w.commit(ctx, StageConfiguration, func(ctx context.Context) (Entry, error) {
		created, err := w.Configurations.Create(ctx, w.actor, w.form.NamespaceID, in)
		if err == nil && !holds(created, in) {
			err = mismatch("Configuration")
		}
		return Entry{ResourceID: created.ID}, err
	})
}

func (w *work) agentStage(ctx context.Context, in agent.Input) error {
	return w.commit(ctx, StageAgent, func(ctx context.Context) (Entry, error) {
		saved, err := w.Agents.Create(ctx, w.actor, w.form.NamespaceID, in)
		if err == nil && (saved.Name != in.Name || saved.NamespaceID != w.form.NamespaceID || saved.ConfigurationID != in.ConfigurationID) {
			err = mismatch("Agent")
		}
		return Entry{saved.ID, saved.ServicePrincipalID}, err
	})
}

// grantAndFinish gives the Agent its credentials and lets go of the form's text.
func (w *work) grantAndFinish(ctx context.Context) error {
	saved, err := w.rereadAgent(ctx)
	if err != nil {
		return err
	}
	return w.reloadIfDone(ctx, w.DB.Write(ctx, func(ctx context.Context) error {
		if err := w.grant(ctx, saved); err != nil {
			return err
		}
		return w.finish(ctx, w.form, saved.ID, "")
	}))
}

// grant writes only for an administrator; anyone else's deploy does it.
func (w *work) grant(ctx context.Context, a agent.Agent) error {
	if w.form.Standing.leavesGrantsToDeploy() {
		return nil
	}
	return w.Agents.Grant(ctx, w.actor, a)
}

// reloadIfDone brings the form up to date with the write that finished it, unless that failed.
func (w *work) reloadIfDone(ctx context.Context, writeErr error) (err error) {
	if writeErr != nil {
		return writeErr
	}
	w.form.Finished = true
	w.form.Journal, err = w.journalOf(ctx, w.form.ID)
	return err
}

// rereadAgent stops a grant to any principal but the one that came back from
// the last read. It notes the new one, so that a retry uses the saved Agent.
func (w *work) rereadAgent(ctx context.Context) (agent.Agent, error) {
	entry := w.form.Journal[StageAgent]
	saved, err := w.Agents.Get(ctx, w.actor, w.form.NamespaceID, entry.ResourceID)
	if err != nil {
		return saved, err
	}
	if saved.ServicePrincipalID == entry.digest {
		return saved, saved.RequireActive()
	}
	err = w.commit(ctx, StageAgent, func(context.Context) (Entry, error) { return Entry{saved.ID, saved.ServicePrincipalID}, nil })
	return saved, fault.Join(err, fault.New(fault.ResourceConflict, "The Agent's identity is not the one that was saved, so it was given no Secrets"))
}

func holds(saved configuration.Configuration, in configuration.Input) bool {
	var sent bytes.Buffer
	return json.Compact(&sent, in.Values) == nil && bytes.Equal(saved.Values, sent.Bytes()) && maps.Equal(saved.SecretBindings, in.SecretBindings)
}

func mismatch(kind string) error {
	return fault.New(fault.ResourceConflict, "The %s that came back was not the one that was sent, so it was not kept. Try again", kind)
}
