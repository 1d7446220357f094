package creation

import (
	"context"
	"slices"

	"berth/internal/draft"
	"berth/internal/fault"
)

// flag keeps a refused submit's problems at their fields, so that mending one
// does not hide the others.
func (w *work) flag(ctx context.Context, refusal error) error {
	if w.form.Finished {
		return nil
	}
	w.form.Flagged = nil
	if refusal != nil {
		w.form.Flagged = slices.DeleteFunc(slices.Clone(fault.From(refusal).Problems()), func(p fault.Detail) bool { return p.Path == "" })
	}
	return w.save(ctx, w.form)
}

// unflag drops the problems of each input that has changed since before.
func (w *work) unflag(before draft.Draft) {
	after := w.form.Draft
	w.form.Flagged = slices.DeleteFunc(w.form.Flagged, func(problem fault.Detail) bool {
		switch field := draft.Field(problem.Path); field {
		case draft.FieldKey:
			return w.key != "" || before.KeyScope() != after.KeyScope()
		case draft.FieldModel, draft.FieldManualModel:
			return before.ModelText != after.ModelText || before.KeyScope() != after.KeyScope()
		default:
			return before.Value(field) != after.Value(field)
		}
	})
}
