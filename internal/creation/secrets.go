package creation

import (
	"context"
	"path"
	"strings"

	"berth/internal/access"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/secret"
)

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
	c.Input.Name = strings.TrimSpace(c.Input.Name)
	return w.atomically(ctx, func(ctx context.Context) error {
		created, err := w.addSecret(ctx, c.Input)
		if fault.Is(err, fault.Forbidden) {
			// The page that answers no longer has the dialog.
			return fault.Move(err, func(string) string { return string(c.For) })
		} else if err != nil {
			return fault.Move(err, c.fieldAt)
		}
		return w.apply(ctx, draft.Edits(w.form.Draft, map[draft.Field]string{c.For: created.ID})...)
	})
}

func (c CreateSecret) fieldAt(pointer string) string {
	if pointer == "/value" {
		return string(NewSecretField(c.For, "value"))
	}
	return string(NewSecretField(c.For, "name"))
}

// MoveIntoSecret takes a credential out of the JSON and into a new Secret,
// which is named after the JSON key that held it.
type MoveIntoSecret struct{ Pointer string }

func (c MoveIntoSecret) run(ctx context.Context, w *work) error {
	value, err := w.form.Draft.LiteralValue(c.Pointer)
	if err != nil {
		return err
	}
	return w.atomically(ctx, func(ctx context.Context) error {
		created, err := w.saveSecret(ctx, naming.Shorten(path.Base(c.Pointer), naming.MaxLength/2), value)
		if err != nil {
			return fault.Move(err, func(string) string { return string(draft.FieldJSON) })
		}
		return w.apply(ctx, draft.MoveLiteral{Pointer: c.Pointer, SecretID: created.ID})
	})
}

// saveSecret stores a value as "<Agent name> <what>", and checks what came back.
func (w *work) saveSecret(ctx context.Context, what, value string) (secret.Secret, error) {
	name, err := w.Secrets.FreeName(ctx, w.form.NamespaceID, strings.TrimSpace(w.form.Draft.Name), what)
	if err != nil {
		return secret.Secret{}, err
	}
	created, err := w.addSecret(ctx, secret.Input{Name: name, Value: value})
	if err == nil && (created.Name != name || created.NamespaceID != w.form.NamespaceID) {
		err = mismatch("Secret")
	}
	return created, err
}

// addSecret makes no Secret that the form could not then use.
func (w *work) addSecret(ctx context.Context, in secret.Input) (secret.Secret, error) {
	if err := w.Access.Require(ctx, w.actor, access.Operate, access.Secret(w.form.NamespaceID, "")); err != nil {
		return secret.Secret{}, err
	}
	return w.Secrets.Create(ctx, w.actor, w.form.NamespaceID, in)
}
