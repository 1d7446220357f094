package creation

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/connection"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Outcome is the form after a post.
type Outcome struct {
	Form
	// KeyTyped means that the browser holds a key for the chosen provider.
	KeyTyped bool
	// Refusal is why an edit or the command did not take effect. The paths of
	// its problems are fields of the form. The text is saved all the same.
	Refusal error
	// Trials are what Test connection found of each repository.
	Trials []Trial

	// key is the typed one, for the rest of this request.
	key string
}

// work is a post being handled. Its form is always as it is stored.
type work struct {
	*Service
	actor access.Actor
	form  Form
	// key is empty unless it was typed for the draft's provider.
	key              string
	wasOfferedDeploy bool
	trials           []Trial
}

// Handle saves a post's edits and then runs its command. An error means that
// the draft itself could not be read or saved.
func (s *Service) Handle(ctx context.Context, actor access.Actor, namespaceID, id string, post Post) (Outcome, error) {
	unlock, err := s.busy.Lock(ctx, id)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	// Begun under the lock, so that it cannot miss the last post's write.
	reading, err := s.DB.Reading(ctx)
	if err != nil {
		return Outcome{}, err
	}
	w := &work{Service: s, actor: actor}
	if w.form, err = s.Open(reading, actor, namespaceID, id); err != nil || w.form.Finished {
		return Outcome{Form: w.form}, err
	}

	if w.form.JobID() != "" {
		if post.Command == (Submit{}) || post.Command == (CheckSaved{}) {
			return Outcome{Form: w.form}, nil
		}
		return Outcome{}, errProvisioning
	}

	var refusal error
	if w.form.Journal.Has(StageAgent) {
		// The Agent exists, so all that is left of the form is to finish it.
		if post.Command == (Submit{}) {
			refusal = w.form.place(w.grantAndFinish(context.WithoutCancel(ctx)))
		}
		return Outcome{Form: w.form, Refusal: refusal}, nil
	}

	if refusal = w.edit(ctx, post); fault.Is(refusal, fault.Internal) {
		return Outcome{}, refusal
	}
	if err := w.followSignIn(ctx); err != nil {
		return Outcome{}, err
	}
	if post.Command != nil {
		refusal = w.run(ctx, post.Command, refusal)
	}
	return Outcome{Form: w.form, KeyTyped: w.key != "", Refusal: refusal, Trials: w.trials, key: w.key}, nil
}

var errTypedKey = fault.At(fault.Forbidden, string(draft.FieldSecret),
	"A typed key would become a Secret, which you may not create and use here. Choose a Secret that is shared with you")

// edit takes in a post's key and inputs.
func (w *work) edit(ctx context.Context, post Post) error {
	// The drawer may have been applied or cancelled since its page was sent.
	if post.InDrawer {
		if err := w.openDrawer(ctx); err != nil {
			return err
		}
	}
	var keyErr error
	switch key := strings.TrimSpace(post.Key); {
	case post.isBehind(w.form.Draft):
	case w.form.Standing.MayAddSecret():
		w.key = key
	case key != "" && cmp.Or(post.Inputs[draft.FieldKeySource], string(draft.TypedKey)) == string(draft.TypedKey):
		keyErr = errTypedKey
	}
	_, w.wasOfferedDeploy = post.Inputs[draft.FieldDeployNow]
	w.form.Flagged = w.stillFlagged(w.form.Draft)
	edits, secretErr := w.admit(ctx, post.edits(w.form))
	return fault.Join(w.apply(ctx, edits...), keyErr, secretErr)
}

// run holds a command back after a refused edit, when it would act on something
// other than what the person asked for.
func (w *work) run(ctx context.Context, command Command, editRefusal error) error {
	isSubmit := command == Submit{} || command == Overwrite{}
	refusal := editRefusal
	switch {
	case editRefusal == nil || isWayOut(command):
		refusal = w.form.place(command.run(ctx, w))
	case isSubmit:
		_, others := w.check(ctx)
		refusal = fault.Join(editRefusal, beyond(editRefusal, others))
	}
	if _, usesPreset := command.(UsePreset); (isSubmit || usesPreset) && refusal != nil {
		return cmp.Or(w.flag(context.WithoutCancel(ctx), refusal), refusal)
	}
	return refusal
}

// apply applies actions and saves the draft, refused or not.
//
// A locked page offers nothing that rewrites the JSON, so such an action comes
// from one that was sent before the lock. It is worth more than the saved
// Configuration, which the next submit can make again.
func (w *work) apply(ctx context.Context, actions ...draft.Action) error {
	if len(actions) == 0 {
		return nil
	}
	if w.form.Locked() && slices.ContainsFunc(actions, draft.Rewrites) {
		if err := w.rewind(ctx, StageConfiguration); err != nil {
			return err
		}
	}
	if w.form.Edits != nil {
		w.form.Edits.Touched = true
	}
	next, refusal := draft.ApplyAll(w.form.Draft, actions...)
	if next = w.form.Standing.fit(next); next.KeyScope() != w.form.Draft.KeyScope() {
		w.key = ""
	}
	return fault.Join(w.store(ctx, next, w.stillFlagged(next)), refusal)
}

func (w *work) store(ctx context.Context, d draft.Draft, flagged []fault.Detail) error {
	next := w.form
	next.Draft, next.Flagged = d, flagged
	if err := w.save(ctx, next); err != nil {
		return err
	}
	w.form = next
	return nil
}

// atomically runs change in a transaction, and rolls the form back with it.
func (w *work) atomically(ctx context.Context, change func(context.Context) error) error {
	before := w.form
	err := w.DB.Write(ctx, change)
	if err != nil {
		w.form = before
	}
	return err
}

// place moves the problems that operations found to the form's fields.
func (f Form) place(err error) error {
	if err == nil {
		return nil
	}
	view := f.Draft.View(false)
	return f.Draft.Place(fault.Move(err, func(path string) string {
		if view.NeedsBaseURL && path == connection.AddressPath(view.Target) {
			return string(draft.FieldBaseURL)
		}
		return path
	}))
}
