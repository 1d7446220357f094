package creation

import (
	"maps"
	"slices"

	"berth/internal/draft"
)

// Post is one request from the form.
type Post struct {
	Inputs map[draft.Field]string
	// Shown reports whether the page was last sent with that text in the field.
	Shown func(field draft.Field, text string) bool
	// Key is the text of the API key input. It is used, and never kept.
	Key string
	// InDrawer means that the inputs are those of the Slack drawer.
	InDrawer bool
	// Command is the button that was pressed, if any.
	Command Command
}

// edits leaves out the inputs that are as the page was sent, so that one tab
// cannot undo what was typed in another. If the draft is gone, every input
// counts, since the page is then the only copy of it.
func (p Post) edits(form Form) []draft.Action {
	edited := maps.Clone(p.Inputs)
	if !form.UpdatedAt.IsZero() {
		maps.DeleteFunc(edited, p.Shown)
		if p.isBehind(form.Draft) {
			delete(edited, draft.FieldSecret)
			delete(edited, draft.FieldSource)
		}
	}
	return draft.Edits(form.Draft, edited)
}

// destination is the inputs that decide where a credential is sent.
var destination = []draft.Field{draft.FieldProvider, draft.FieldBaseURL, draft.FieldMethod}

// isBehind reports whether the destination has changed since the page was sent,
// as in another tab. A credential from such a page was meant for somewhere else.
func (p Post) isBehind(d draft.Draft) bool {
	return slices.ContainsFunc(destination, func(field draft.Field) bool { return !p.Shown(field, d.Value(field)) })
}
