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
	return w.store(ctx, w.form.Draft, flagsOf(refusal))
}

// flagsOf leaves out Repository access, which each page checks afresh.
func flagsOf(refusal error) []fault.Detail {
	return slices.DeleteFunc(slices.Clone(fault.From(refusal).Problems()), func(p fault.Detail) bool {
		return p.Path == "" || draft.Field(p.Path).OfRepositories()
	})
}

// stillFlagged returns the problems whose inputs are the same in next.
func (w *work) stillFlagged(next draft.Draft) []fault.Detail {
	before := w.form.Draft
	wasReset := before.KeyScope() != next.KeyScope()
	return slices.DeleteFunc(slices.Clone(w.form.Flagged), func(problem fault.Detail) bool {
		switch field := draft.Field(problem.Path); field {
		case draft.FieldKey:
			return wasReset || w.key != ""
		case draft.FieldSecret, draft.FieldSource, draft.FieldAccount:
			return wasReset || before.Value(field) != next.Value(field)
		case draft.FieldPlugins:
			return wasReset || before.Harness != next.Harness || before.Plugins != next.Plugins
		case draft.FieldMethod:
			return wasReset || before.Harness != next.Harness || before.KeepKey != next.KeepKey
		case draft.FieldModel, draft.FieldManualModel:
			return wasReset || before.ModelText != next.ModelText
		default:
			return before.Value(field) != next.Value(field)
		}
	})
}
