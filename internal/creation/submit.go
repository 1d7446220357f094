package creation

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/connection"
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
	// A browser that goes away must not leave the stages half done.
	ctx = context.WithoutCancel(ctx)
	if err := w.saveAgent(ctx, plan); err != nil {
		return err
	}
	return w.grantAndFinish(ctx)
}

func (w *work) saveAgent(ctx context.Context, plan draft.Plan) error {
	keySecretID, err := w.secretStage(ctx, plan.Credential)
	if err != nil {
		return fault.Under(connection.KeyPath, err)
	}
	if err := w.configurationStage(ctx, w.configurationOf(plan)); err != nil {
		return err
	}
	return w.agentStage(ctx, agent.Input{
		Name:            plan.Name,
		ConfigurationID: w.form.Journal[StageConfiguration].ResourceID,
		Options:         w.optionsOf(plan, keySecretID),
	})
}

// secretStage returns the ID of the Secret that holds the model key, if any.
func (w *work) secretStage(ctx context.Context, credential draft.Credential) (string, error) {
	saved := w.form.Journal[StageSecret]
	if !credential.Typed {
		if w.form.Journal.Has(StageSecret) && saved.ResourceID != credential.SecretID {
			return credential.SecretID, w.rewind(ctx, StageSecret)
		}
		return credential.SecretID, nil
	}
	digest := w.form.Draft.KeyScope() + " " + w.Sealer.Digest(w.form.ID, w.key)
	if w.key == "" || saved.digest == digest {
		return saved.ResourceID, nil
	}
	err := w.commit(ctx, StageSecret, func(ctx context.Context) (Entry, error) {
		created, err := w.saveSecret(ctx, "key", w.key)
		return Entry{created.ID, digest}, err
	})
	return w.form.Journal[StageSecret].ResourceID, err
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
	return w.commit(ctx, StageAgent, func(ctx context.Context) (_ Entry, err error) {
		var saved agent.Agent
		if w.form.Fixes == nil {
			saved, err = w.Agents.Create(ctx, w.actor, w.form.NamespaceID, in)
		} else {
			saved, err = w.replaceAgent(ctx, *w.form.Fixes, in)
		}
		if err == nil && (saved.Name != in.Name || saved.NamespaceID != w.form.NamespaceID || saved.ConfigurationID != in.ConfigurationID) {
			err = mismatch("Agent")
		}
		return Entry{saved.ID, saved.ServicePrincipalID}, err
	})
}

// grantAndFinish gives the Agent its Secrets and lets go of the form's text.
// Only an administrator grants here; anyone else's deploy does it.
func (w *work) grantAndFinish(ctx context.Context) error {
	saved, err := w.rereadAgent(ctx)
	if err != nil {
		return err
	}
	err = w.commit(ctx, StageGrants, func(ctx context.Context) (Entry, error) {
		if !w.form.Standing.leavesGrantsToDeploy() {
			if err := w.Agents.Grant(ctx, w.actor, saved); err != nil {
				return Entry{}, err
			}
		}
		if w.form.Fixes != nil {
			if _, err := w.Deployments.Deploy(ctx, w.actor, saved.NamespaceID, saved.ID); err != nil {
				return Entry{}, err
			}
		}
		return Entry{ResourceID: saved.ID}, w.DB.Exec(ctx, `UPDATE drafts SET sealed_form = NULL WHERE id = ?`, w.form.ID)
	})
	w.form.Finished = err == nil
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
