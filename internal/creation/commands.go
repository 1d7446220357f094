package creation

import (
	"context"

	"berth/internal/draft"
)

// Command is something that a button of the form does.
type Command interface {
	run(context.Context, *work) error
}

// isWayOut reports whether a command may run although an edit was just refused.
func isWayOut(command Command) bool {
	switch c := command.(type) {
	case Apply:
		return c.Action != draft.ApplySlack{}
	case StartOver, DiscardConfiguration, CheckSaved, CancelSignIn, InDialog:
		return true
	}
	return false
}

// Apply is a button that only changes the draft.
type Apply struct{ Action draft.Action }

func (c Apply) run(ctx context.Context, w *work) error { return w.apply(ctx, c.Action) }

// StartOver empties the form, and removes what its stages made.
type StartOver struct{}

func (StartOver) run(ctx context.Context, w *work) error {
	if err := w.rewind(ctx, StageSecret); err != nil {
		return err
	}
	if err := w.dropSignIn(ctx); err != nil {
		return err
	}
	w.key, w.form.Content = "", Content{Draft: w.form.Draft, Edits: w.form.Edits}
	return w.apply(ctx, draft.StartOver{})
}

// DiscardConfiguration removes the saved Configuration, which unlocks the form.
type DiscardConfiguration struct{}

func (DiscardConfiguration) run(ctx context.Context, w *work) error {
	return w.rewind(ctx, StageConfiguration)
}

// CheckSaved answers an unknown outcome, and writes nothing. A post waits for any
// submit under way and its outcome carries the journal, so all that is left is to
// see that a saved Credential Source is the one that was sent.
type CheckSaved struct{}

func (CheckSaved) run(ctx context.Context, w *work) error { return w.checkRegistration(ctx) }
