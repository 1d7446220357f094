// Package create holds the Create Agent form, one template per section.
//
// The page and its partial are the same component. Every post carries the whole
// form, and the reply is merged into the page, so each element that a person
// can focus or open has a stable ID.
package create

import (
	"slices"
	"strings"

	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/preset"
	"berth/templates/ui"
)

// The inputs that are not part of the draft.
const (
	// ButtonInput names the button that was pressed.
	ButtonInput = "do"
	// SeenInput holds a [Fingerprint] of each input as the page was sent.
	SeenInput = "seen"
	// DeniedInput holds the IDs of the Secrets that the page shows as not usable.
	DeniedInput = "denied"
)

// Each change to the form is answered with all of it, so most fields are as they just were.
var (
	keptInput    = ui.Memo(ui.TextInput)
	keptCheckbox = ui.Memo(ui.Checkbox)
)

// View is everything that the form shows.
type View struct {
	creation.Outcome
	draft.View
	// Pressed is the button that this is the answer to, if any.
	Pressed Button
	// Problems are from this post alone.
	Problems ui.Problems
	// Focus is the ID of the element that takes the focus, if one does.
	Focus   string
	Pickers map[draft.Field]Picker
	Lookup  creation.Lookup

	Repositories     creation.Repositories
	RepositorySearch string

	// Panel is the part of the form that is being shown, and Opens one that is about to be.
	Panel, Opens Panel
	Catalogue    creation.Catalogue
	SlackLists   map[configuration.SlackKind]creation.SlackList
	// SlackDeclined is why the drawer cannot show the JSON's settings.
	SlackDeclined error
	Preset        preset.Preset
}

// ClosesPanel reports whether this is the answer to the last post of a panel.
func (v *View) ClosesPanel() bool {
	return v.Pressed == ClosePanel || v.Pressed == CancelSlack || v.Pressed == ApplySlack && v.Refusal == nil
}

// PickerFields lists the Secret pickers that are showing.
func (v *View) PickerFields() (fields []draft.Field) {
	switch {
	case v.Panel == SlackPanel:
		return []draft.Field{draft.FieldSlackBotToken, draft.FieldSlackAppToken}
	case v.AsksForSecret():
		return []draft.Field{draft.FieldPresetSecret}
	case v.Panel != "":
		return nil
	case v.CredentialField == draft.FieldSecret:
		fields = append(fields, draft.FieldSecret)
	}
	for _, binding := range v.Bindings {
		fields = append(fields, binding.Field)
	}
	return fields
}

// Picker is the state of one Secret picker.
type Picker struct {
	creation.Choices
	Search string
	// NewName is the text in its Create new Secret dialog.
	NewName string
}

// SearchInput is the search box of the picker for field.
func SearchInput(field draft.Field) string { return "search-" + string(field) }

// OptionID is the radio button for one Secret in the picker for field.
func OptionID(field draft.Field, secretID string) string { return string(field) + "-" + secretID }

func (v *View) denied() string {
	var ids []string
	for _, picker := range v.Pickers {
		ids = append(ids, picker.Denied...)
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), " ")
}

// mayAddSecret also goes by the pickers: whoever is denied one Secret would be denied a new one.
func (v *View) mayAddSecret() bool { return v.Standing.MayAddSecret() && v.denied() == "" }

// field describes the input for one of the draft's fields.
func (v *View) field(field draft.Field, label, hint string) ui.Field {
	return ui.Field{
		ID: string(field), Label: label, Hint: hint, Value: v.Draft.Value(field),
		Errors: v.errorsAt(field), Focus: v.Focus == string(field),
		Locked: v.Locked() && field.Rewrites() || v.Draft.Pinned && (field == draft.FieldMethod || field == draft.FieldHarness),
		Whole:  field == draft.FieldBaseURL || field == draft.FieldManualModel || field == draft.FieldFallbacks,
	}
}

// errorsAt prefers this post's problems to those that were standing.
func (v *View) errorsAt(field draft.Field) ui.Messages {
	messages := v.Problems.At(string(field))
	if len(messages) > 0 {
		return messages
	}
	if field == draft.FieldJSON && v.Problem != "" {
		return messages.And(v.Problem)
	}
	if field == draft.FieldPlugins && v.PluginsProblem != "" {
		return messages.And(v.PluginsProblem)
	}
	if field.OfRepositories() {
		return ui.ProblemsOf(v.Repositories.Blocked).At(string(field))
	}
	if field == draft.FieldMethod && v.unplaceable() {
		return messages.And(v.Lookup.Unplaceable)
	}
	if field == draft.FieldMethod && v.Draft.Method == draft.Operator {
		return "" // The server's setting may have changed since that was flagged.
	}
	for _, problem := range v.Flagged {
		if problem.Path == string(field) {
			messages = messages.And(problem.Message)
		}
	}
	return messages
}

// reveals reports whether this reply must open the disclosure that holds the
// inputs whose IDs begin with any of prefixes.
func (v *View) reveals(prefixes ...string) bool {
	problems := v.Problems
	if v.Focus == FailurePanel {
		problems = v.failureProblems()
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return strings.HasPrefix(v.Focus, prefix) ||
			slices.ContainsFunc(problems, func(p ui.Problem) bool { return strings.HasPrefix(p.Field, prefix) })
	})
}

// Refused reports whether this is the answer to a submit that did not finish.
func (v *View) Refused() bool {
	return (v.Pressed == Create || v.Pressed == Overwrite) && len(v.Problems) > 0
}

// unplaceable reports whether the server lacks a setting that the form cannot do without.
func (v *View) unplaceable() bool { return v.Lookup.Unplaceable != "" }

// configurationLink leads to where the saved Configuration shows: with its
// Agent, or else among the unused ones.
func (v *View) configurationLink(to ui.Links) string {
	if v.Journal.Has(creation.StageAgent) {
		return to.Agent(v.Journal[creation.StageAgent].ResourceID, "")
	}
	return to.Agents() + "#" + v.Journal[creation.StageConfiguration].ResourceID
}

// unplaced lists this post's problems that no input will show.
func (v *View) unplaced() ui.Messages {
	if v.Refused() {
		return ""
	}
	return v.Problems.At("")
}

// credentialName names the Secret, source or account that is chosen as the model credential.
func (v *View) credentialName() string {
	id := v.Draft.Value(v.CredentialField)
	for _, option := range v.Lookup.Options {
		if option.ID == id {
			return option.Name
		}
	}
	for _, option := range v.Pickers[v.CredentialField].Secrets {
		if option.ID == id {
			return option.Name
		}
	}
	return ""
}
