package creation

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/workspace"
)

// check finds every problem that can be found without a write: first the
// form's own, then preflight's.
func (w *work) check(ctx context.Context) (draft.Plan, error) {
	plan, formErr := w.form.Draft.Plan(w.hasKey())
	offer := w.offer(ctx, w.actor, w.form)
	formErr = draft.InPageOrder(fault.Join(formErr, plan.Draft.CheckRepositories(offer)))
	settled := plan.Draft
	// Changed defaults are pointed out once; the next submit goes ahead.
	settled.DefaultsID = workspace.DefaultsID()
	w.form.SourceRefusal, w.form.Failure = "", nil
	if err := w.store(ctx, settled, nil); err != nil {
		return plan, err
	}
	if plan.Credential.Typed && w.key != "" {
		var keyErr error
		w.key, keyErr = cleanKey(w.key)
		formErr = fault.Join(formErr, w.form.place(keyErr))
	}
	err := fault.Join(formErr, beyond(formErr, w.form.place(w.preflight(ctx, plan, offer))))
	if err == nil && w.form.Edits != nil {
		_, err = w.refuseIfStale(ctx, w.proposal(plan))
	}
	return plan, err
}

// cleanKey leaves a refused key as it is, since the browser still holds it.
func cleanKey(typed string) (string, error) {
	key, err := connection.CleanKey(typed)
	if err != nil {
		return typed, err
	}
	return key, nil
}

func (w *work) preflight(ctx context.Context, plan draft.Plan, offer draft.Offer) error {
	proposal := w.proposal(plan)
	if offer.HasFailed() && len(proposal.RepositoryAccess.Repositories) > 0 {
		// The form has refused them already, and a second failure to read them would hide every other problem.
		proposal.RepositoryAccess = nil
	}
	ctx, cancel := context.WithTimeout(ctx, w.PreflightTimeout)
	defer cancel()
	err := w.Agents.Preflight(ctx, w.actor, w.form.NamespaceID, proposal)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fault.New(fault.DependencyUnavailable, "The checks took too long, so nothing was saved. Try again")
	}
	return err
}

// proposal stands in for what the form has already found missing, so that
// preflight can go on to what only it knows.
func (w *work) proposal(plan draft.Plan) agent.Proposal {
	bindings := map[string]string{}
	for _, binding := range plan.Draft.View(false).Bindings {
		if binding.Path != "" && !binding.IsChannelToken() {
			bindings[binding.Name] = "unchosen"
		}
	}
	maps.Copy(bindings, plan.Bindings)
	plan.Bindings = bindings
	if plan.Values == nil {
		plan.Values = json.RawMessage("{}")
	}

	p := agent.Proposal{Name: &plan.Name, Configuration: w.configurationOf(plan), Options: w.optionsOf(plan, plan.Credential)}
	if w.form.Edits != nil {
		p.Replaces = w.form.Edits.AgentID
	}
	return p
}

func (w *work) configurationOf(plan draft.Plan) configuration.Input {
	return configuration.Input{
		Kind:           configuration.KindAgent,
		Values:         plan.Values,
		SecretBindings: configuration.BindSecrets(w.form.NamespaceID, plan.Bindings),
	}
}

func (w *work) optionsOf(plan draft.Plan, credential draft.Credential) agent.Options {
	return agent.Options{
		HarnessAuth:         authOf(w.form.NamespaceID, credential),
		HarnessFixed:        w.form.Locked() || plan.Draft.Pinned,
		Plugins:             plan.Plugins,
		RepositoryAccess:    new(plan.Draft.RepositoryAccess.Complete()),
		ManagerPermissions:  plan.Draft.ManagerRules(),
		NativeAdmin:         plan.Draft.BrowserChat,
		InitialFiles:        plan.Files,
		WorkspaceDefaultsID: plan.DefaultsID,
	}
}

// beyond returns the problems of next that known has not reported. An input
// has one problem at a time, apart from the JSON.
func beyond(known, next error) error {
	if known == nil || next == nil || fault.Is(next, fault.Internal) {
		return next
	}
	var fresh []error
	for _, problem := range fault.From(next).Problems() {
		isKnown := slices.ContainsFunc(fault.From(known).Problems(), func(other fault.Detail) bool {
			return other.Path == problem.Path && (other.Message == problem.Message || problem.Path != string(draft.FieldJSON))
		})
		if !isKnown {
			fresh = append(fresh, fault.At(problem.Code, problem.Path, "%s", problem.Message))
		}
	}
	return fault.Join(fresh...)
}
