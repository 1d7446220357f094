package creation

import (
	"context"
	"maps"
	"strings"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/preset"
	"berth/internal/secret"
)

// UsePreset fills the form from a Preset and the values typed for its variables.
// The form keeps no link to it.
type UsePreset struct{ ID string }

func (c UsePreset) run(ctx context.Context, w *work) error {
	chosen, err := w.Presets.Get(ctx, w.actor, w.form.NamespaceID, c.ID)
	if err != nil {
		return err
	}
	rendered, renderErr := chosen.Template.Render(givenValues(chosen.Template, w.form.Draft.Variables))
	renderErr = fault.Move(renderErr, func(path string) string {
		if name, ok := strings.CutPrefix(path, "/variables/"); ok {
			return string(draft.VariableField(name))
		}
		return ""
	})
	if err := fault.Join(renderErr, w.requirePresetSecret(ctx, chosen.Template)); err != nil {
		return err
	}
	saved, err := w.savedFrom(ctx, rendered)
	if err != nil {
		return fault.Move(err, func(string) string { return "" })
	}
	return w.atomically(ctx, func(ctx context.Context) error {
		if err := (StartOver{}).run(ctx, w); err != nil {
			return err
		}
		return w.apply(ctx, draft.Fill{With: saved})
	})
}

// givenValues takes an empty input for a value only where it replaced a default.
func givenValues(template preset.Template, typed map[string]string) map[string]string {
	given := map[string]string{}
	for _, variable := range template.Variables {
		if text, ok := typed[variable.Name]; ok && variable.Type != preset.Password && (text != "" || variable.Default != nil) {
			given[variable.Name] = text
		}
	}
	return given
}

func (w *work) requirePresetSecret(ctx context.Context, template preset.Template) error {
	const field = string(draft.FieldPresetSecret)
	for _, variable := range template.Variables {
		switch id := w.form.Draft.PresetSecretID; {
		case variable.Type != preset.Password:
		case id == "":
			return fault.Invalid(field, "Choose the Secret that holds the model's credential")
		default:
			return w.Secrets.RequireUsable(ctx, w.actor, w.form.NamespaceID, field, secret.RefTo(w.form.NamespaceID, id))
		}
	}
	return nil
}

// harnessOf goes by the Preset's model, or without one by its execution mode. It
// refuses a Preset that contradicts itself, since the form would drop one half.
func harnessOf(r preset.Rendered) (harness.ID, error) {
	id, mode := harness.OpenClaw, r.Options.ExecutionMode
	if doc, err := configuration.ParseDocument(string(r.Values)); err == nil && doc.Primary().Model != "" {
		id = doc.Harness()
	} else if mode == harness.Codex.Mode() {
		id = harness.Codex
	}
	switch auth := r.Options.HarnessAuth; {
	case mode != "" && mode != id.Mode():
		return id, fault.Invalid("", "This Preset's Harness is %s, so its executionMode must be “%s”. Edit the Preset", id.Label(), id.Mode())
	case auth.Is(agent.MethodOperator) && id != harness.OpenClaw, auth.Is(agent.MethodAccessToken) && id != harness.Codex:
		return id, fault.Invalid("", "This Preset's Harness is %s, which cannot use the method “%s”. Edit the Preset", id.Label(), auth.Method)
	}
	return id, nil
}

// savedFrom refuses a Preset that names a credential which the author may not use.
func (w *work) savedFrom(ctx context.Context, r preset.Rendered) (saved draft.Saved, err error) {
	namespaceID, auth := w.form.NamespaceID, r.Options.HarnessAuth
	named := auth
	if auth.SecretID() == "" && auth.CredentialSourceID() == "" {
		named = nil
	}
	if err := w.Agents.RequireUsable(ctx, w.actor, namespaceID, r.Values, r.SecretBindings, named); err != nil {
		return saved, err
	}
	id, err := harnessOf(r)
	if err != nil {
		return saved, err
	}
	saved = draft.Saved{
		Name: r.Name, Harness: id, Values: r.Values, Bindings: r.SecretBindings.SecretIDs(), Plugins: r.Options.Plugins,
		BrowserChat: r.Options.NativeAdmin, Files: maps.Clone(r.Options.InitialFiles), Pinned: auth.Is(agent.MethodOperator),
		RepositoryAccess: r.Options.RepositoryAccess.Complete(), ManagerPermissions: r.Options.ManagerPermissions,
	}
	if saved.Credential, err = w.credentialOf(ctx, namespaceID, auth); r.PasswordVariable != "" {
		saved.Credential.SecretID, saved.Credential.Register = w.form.Draft.PresetSecretID, auth.Is(agent.MethodSource)
	}
	return saved, err
}
