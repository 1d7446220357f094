package creation

import (
	"context"
	"strings"

	"berth/internal/connection"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/provider"
	"berth/internal/secret"
)

// Apply is a button that only changes the draft.
type Apply struct{ Action draft.Action }

func (c Apply) run(ctx context.Context, w *work) error { return w.apply(ctx, c.Action) }

// StartOver empties the form, and removes what its stages made.
type StartOver struct{}

func (StartOver) run(ctx context.Context, w *work) error {
	if err := w.rewind(ctx, StageSecret); err != nil {
		return err
	}
	w.key, w.form.Flagged = "", nil
	return w.apply(ctx, draft.StartOver{})
}

// DiscardConfiguration removes the saved Configuration, which unlocks the form.
type DiscardConfiguration struct{}

func (DiscardConfiguration) run(ctx context.Context, w *work) error {
	return w.rewind(ctx, StageConfiguration)
}

// CheckSaved answers an unknown outcome. It has nothing to do itself: a post
// waits for any submit under way, and its outcome carries the journal.
type CheckSaved struct{}

func (CheckSaved) run(context.Context, *work) error { return nil }

// TestConnection tries the key and the model for real.
type TestConnection struct{}

func (TestConnection) run(ctx context.Context, w *work) error {
	view, err := w.settled(ctx)
	if err != nil {
		return err
	}
	if view.Target.Model == "" {
		return fault.Invalid(string(view.ModelField), "Choose a model to test")
	}
	err = w.Connections.Test(ctx, w.actor, w.form.NamespaceID, view.Target, w.credential(view))
	return fault.Move(err, func(path string) string {
		if path == connection.ModelPath {
			return string(view.ModelField)
		}
		return path
	})
}

// ListModels fills the model list from an OpenAI-compatible endpoint.
type ListModels struct{}

func (ListModels) run(ctx context.Context, w *work) error {
	view, err := w.settled(ctx)
	if err != nil || !view.NeedsBaseURL {
		return err
	}
	ids, err := w.Connections.ListModels(ctx, w.actor, w.form.NamespaceID, view.Target, w.credential(view))
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		return fault.Invalid(string(view.ModelField), "This endpoint lists no models. Enter the model ID yourself")
	}
	models := make([]provider.Model, len(ids))
	for i, id := range ids {
		models[i] = provider.Model{ID: id, Name: id}
	}
	return w.apply(ctx, draft.StoreModels{BaseURL: view.Target.BaseURL, Models: models})
}

// CreateSecret makes a Secret and chooses it in the picker For.
type CreateSecret struct {
	For   draft.Field
	Input secret.Input
}

// NewSecretField is an input, "name" or "value", of a picker's Create new Secret dialog.
func NewSecretField(picker draft.Field, input string) draft.Field {
	return "new-" + picker + "-" + draft.Field(input)
}

func (c CreateSecret) run(ctx context.Context, w *work) error {
	if w.form.Locked() && c.For.Rewrites() {
		return errLocked
	}
	c.Input.Name = strings.TrimSpace(c.Input.Name)
	created, err := w.Secrets.Create(ctx, w.actor, w.form.NamespaceID, c.Input)
	if err != nil {
		return fault.Move(err, func(path string) string {
			if path == "/value" {
				return string(NewSecretField(c.For, "value"))
			}
			return string(NewSecretField(c.For, "name"))
		})
	}
	return w.apply(ctx, draft.Edits(w.form.Draft, map[draft.Field]string{c.For: created.ID})...)
}

// MoveIntoSecret takes a credential out of the JSON and into a new Secret.
type MoveIntoSecret struct{ Pointer string }

func (c MoveIntoSecret) run(ctx context.Context, w *work) error {
	value, err := w.form.Draft.LiteralValue(c.Pointer)
	if err != nil {
		return err
	}
	before := w.form.Draft
	err = w.DB.Write(ctx, func(ctx context.Context) error {
		slot := c.Pointer[strings.LastIndex(c.Pointer, "/")+1:]
		created, err := w.saveSecret(ctx, slot, value)
		if err != nil {
			return fault.Move(err, func(string) string { return string(draft.FieldJSON) })
		}
		return w.apply(ctx, draft.MoveLiteral{Pointer: c.Pointer, SecretID: created.ID})
	})
	if err != nil {
		w.form.Draft = before
	}
	return err
}

// saveSecret stores a value as "<Agent name> <what>", and checks what came back.
func (w *work) saveSecret(ctx context.Context, what, value string) (secret.Secret, error) {
	name, err := w.Secrets.FreeName(ctx, w.form.NamespaceID, strings.TrimSpace(w.form.Draft.Name), what)
	if err != nil {
		return secret.Secret{}, err
	}
	created, err := w.Secrets.Create(ctx, w.actor, w.form.NamespaceID, secret.Input{Name: name, Value: value})
	if err == nil && (created.Name != name || created.NamespaceID != w.form.NamespaceID) {
		err = mismatch("Secret")
	}
	return created, err
}

// settled returns the view once the typed address and model are in effect.
func (w *work) settled(ctx context.Context) (draft.View, error) {
	err := w.apply(ctx, draft.Settle{})
	return w.form.Draft.View(w.key != ""), err
}

// credential is the key that the form stands for now, if any.
func (w *work) credential(view draft.View) connection.Credential {
	switch {
	case view.CredentialField == draft.FieldSecret:
		return connection.Credential{SecretID: w.form.Draft.SecretID}
	case view.CredentialField != draft.FieldKey:
		return connection.Credential{}
	case w.key == "" && w.form.HasSavedKey():
		return connection.Credential{SecretID: w.form.Journal[StageSecret].ResourceID}
	}
	return connection.Credential{Typed: w.key}
}
