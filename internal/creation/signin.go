package creation

import (
	"context"

	"berth/internal/credential"
	"berth/internal/draft"
	"berth/internal/fault"
)

// BeginSignIn asks ChatGPT for a device code, in place of any earlier one.
type BeginSignIn struct{}

func (BeginSignIn) run(ctx context.Context, w *work) error {
	if err := w.dropSignIn(ctx); err != nil || w.form.Draft.Method != draft.ChatGPT {
		return err
	}
	begun, err := w.Sources.BeginSignIn(ctx, w.actor, w.form.NamespaceID)
	if err != nil {
		return atSignIn(err)
	}
	return w.noteSignIn(ctx, &begun)
}

// CancelSignIn gives up the device code.
type CancelSignIn struct{}

func (CancelSignIn) run(ctx context.Context, w *work) error { return w.dropSignIn(ctx) }

// AwaitsSignIn reports whether a device code is waiting to be entered.
func (f Form) AwaitsSignIn() bool {
	return f.SignIn != nil && f.SignIn.State == credential.SignInPending
}

// followSignIn runs on every post, which is how the page polls.
func (w *work) followSignIn(ctx context.Context) error {
	if w.form.Draft.Method != draft.ChatGPT {
		return w.dropSignIn(ctx)
	}
	if !w.form.AwaitsSignIn() {
		return nil
	}
	// An approval that the browser does not wait for must still reach the draft.
	ctx = context.WithoutCancel(ctx)
	now, err := w.Sources.PollSignIn(ctx, w.actor, w.form.NamespaceID, w.form.SignIn.ID)
	switch {
	case fault.Is(err, fault.NotFound):
		return w.noteSignIn(ctx, &credential.SignIn{State: credential.SignInExpired})
	case err != nil:
		w.unanswered(ctx, "ChatGPT sign-in", err)
		return nil
	case now.State == credential.SignInDone:
		return w.adopt(ctx, now)
	}
	return w.noteSignIn(ctx, &now)
}

// adopt enters the sign-in's source in the journal, so that it goes if the draft is discarded.
func (w *work) adopt(ctx context.Context, done credential.SignIn) error {
	return w.atomically(ctx, func(ctx context.Context) error {
		if err := w.rewind(ctx, StageSecret); err != nil {
			return err
		}
		if err := w.commit(ctx, StageSource, func(context.Context) (Entry, error) { return Entry{ResourceID: done.SourceID}, nil }); err != nil {
			return err
		}
		w.form.SignIn = &done
		return w.apply(ctx, draft.ChooseSource{ID: done.SourceID})
	})
}

func (w *work) dropSignIn(ctx context.Context) error {
	if w.form.SignIn == nil {
		return nil
	}
	if w.form.AwaitsSignIn() {
		if err := w.Sources.CancelSignIn(ctx, w.actor, w.form.NamespaceID, w.form.SignIn.ID); fault.Ignore(err, fault.NotFound) != nil {
			return atSignIn(err)
		}
	}
	return w.noteSignIn(ctx, nil)
}

func (w *work) noteSignIn(ctx context.Context, signIn *credential.SignIn) error {
	w.form.SignIn = signIn
	return w.save(ctx, w.form)
}

func atSignIn(err error) error {
	return fault.Move(err, func(string) string { return string(draft.FieldSource) })
}
