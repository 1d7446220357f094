package creation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/connection"
	"berth/internal/draft"
	"berth/internal/fault"
)

// Post is one request from the form.
type Post struct {
	Inputs map[draft.Field]string
	// Untouched lists the inputs that hold what the page was last sent. They
	// are left alone, so that one tab cannot undo what was typed in another.
	Untouched []draft.Field
	// Key is the text of the API key input. It is used, and never kept.
	Key string
	// Command is the button that was pressed, if any.
	Command Command
}

// Command is something that a button of the form does.
type Command interface {
	run(context.Context, *work) error
}

// Outcome is the form after a post.
type Outcome struct {
	Form
	// KeyTyped means that the browser holds a key for the chosen provider.
	KeyTyped bool
	// Refusal is why an edit or the command did not take effect. The paths of
	// its problems are fields of the form. The text is saved all the same.
	Refusal error
}

// work is a post being handled.
type work struct {
	*Service
	actor access.Actor
	form  Form
	key   string
}

// Handle saves a post's edits and then runs its command. An error means that
// the draft itself could not be read or saved.
func (s *Service) Handle(ctx context.Context, actor access.Actor, namespaceID, id string, post Post) (Outcome, error) {
	unlock, err := s.busy.Lock(ctx, id)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	w := &work{Service: s, actor: actor, key: strings.TrimSpace(post.Key)}
	if w.form, err = s.Open(ctx, actor, namespaceID, id); err != nil || w.form.Finished {
		return Outcome{Form: w.form}, err
	}

	scope := w.form.Draft.KeyScope()
	w.unflag(w.form.Draft)
	refusal := w.apply(ctx, draft.Edits(w.form.Draft, post.edited(w.form))...)
	if fault.Is(refusal, fault.Internal) {
		return Outcome{}, refusal
	}
	if post.Command != nil {
		refusal = w.run(ctx, post.Command, refusal)
	}
	return Outcome{Form: w.form, KeyTyped: w.key != "" && w.form.Draft.KeyScope() == scope, Refusal: refusal}, nil
}

// edited returns every input if the draft is gone, since the page is then the
// only copy of it.
func (p Post) edited(form Form) map[draft.Field]string {
	edited := maps.Clone(p.Inputs)
	if !form.UpdatedAt.IsZero() {
		maps.DeleteFunc(edited, func(field draft.Field, _ string) bool { return slices.Contains(p.Untouched, field) })
	}
	return edited
}

// run holds a command back after a refused edit, when it would act on something
// other than what the person asked for.
func (w *work) run(ctx context.Context, command Command, editRefusal error) error {
	_, isSubmit := command.(Submit)
	refusal := editRefusal
	switch {
	case editRefusal == nil || isWayOut(command):
		refusal = w.place(command.run(ctx, w))
	case isSubmit:
		_, others := w.check(ctx)
		refusal = fault.Join(editRefusal, beyond(editRefusal, others))
	}
	if isSubmit {
		return cmp.Or(w.flag(context.WithoutCancel(ctx), refusal), refusal)
	}
	return refusal
}

// isWayOut reports whether a command may run although an edit was just refused.
func isWayOut(command Command) bool {
	switch command.(type) {
	case StartOver, Apply, DiscardConfiguration, CheckSaved:
		return true
	}
	return false
}

// Locked reports whether a saved Configuration holds the JSON, and the inputs
// that rewrite it, still so that a retry can reuse it.
func (f Form) Locked() bool { return f.Journal.Has(StageConfiguration) }

// HasSavedKey reports whether an earlier submit saved a key for this provider,
// so that none needs to be typed.
func (f Form) HasSavedKey() bool {
	return strings.HasPrefix(f.Journal[StageSecret].digest, f.Draft.KeyScope()+" ")
}

var errLocked = fault.At(fault.ResourceConflict, string(draft.FieldJSON),
	"The Configuration is already saved, so it cannot change. Discard the saved Configuration first")

// apply applies actions and saves the draft, refused or not.
func (w *work) apply(ctx context.Context, actions ...draft.Action) error {
	if len(actions) == 0 || w.form.Journal.Has(StageAgent) {
		return nil
	}
	var locked, refusal error
	if w.form.Locked() && slices.ContainsFunc(actions, draft.Rewrites) {
		actions, locked = slices.DeleteFunc(actions, draft.Rewrites), errLocked
	}
	before := w.form.Draft
	w.form.Draft, refusal = draft.ApplyAll(before, actions...)
	w.unflag(before)
	return fault.Join(w.save(ctx, w.form), locked, refusal)
}

// place moves the problems that operations found to the form's fields.
func (w *work) place(err error) error {
	if err == nil {
		return nil
	}
	view := w.form.Draft.View(false)
	return w.form.Draft.Place(fault.Move(err, func(path string) string {
		if view.NeedsBaseURL && path == connection.AddressPath(view.Target) {
			return string(draft.FieldBaseURL)
		}
		return path
	}))
}
