// Package create holds the Create Agent form, one template per section.
//
// The page and its partial are the same component. Every post carries the whole
// form, and the reply is merged into the page, so each element that a person
// can focus or open has a stable ID.
package create

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/plaintext"
	"berth/internal/preset"
	"berth/internal/workspace"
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

// Button is the value of one of the form's buttons. Some have an argument after a colon.
type Button string

// The form's buttons.
const (
	Create               Button = "create"
	Overwrite            Button = "overwrite"
	BeginSignIn          Button = "begin-sign-in"
	CancelSignIn         Button = "cancel-sign-in"
	Update               Button = "update"
	Test                 Button = "test"
	ListModels           Button = "list-models"
	EnterManually        Button = "enter-manually"
	ChooseFromList       Button = "choose-from-list"
	ResetTemplate        Button = "reset-template"
	UndoReset            Button = "undo-reset"
	StartOver            Button = "start-over"
	DiscardConfiguration Button = "discard-configuration"
	CheckSaved           Button = "check-saved"
	RetryCheck           Button = "retry-check"
	NewSecret            Button = "new-secret"
	MoveIntoSecret       Button = "move-into-secret"
	RemoveRepository     Button = "remove-repository"
	ReloadRepositories   Button = "reload-repositories"
	UsePreset            Button = "use-preset"
	OpenPanel            Button = "open"
	ClosePanel           Button = "close"
)

// The buttons of the plugins dialog and of the Slack drawer.
const (
	ShowTab       Button = "tab"
	ShowPage      Button = "page"
	ShowPlugin    Button = "plugin"
	ToggleTool    Button = "tool"
	AddPlugin     Button = "add-plugin"
	RemovePlugin  Button = "remove-plugin"
	LoadMore      Button = "load-more"
	LoadDetails   Button = "load-details"
	ToggleSlackID Button = "slack-id"
	ApplySlack    Button = "apply-slack"
	CancelSlack   Button = "cancel-slack"
)

func (b Button) with(argument string) Button { return b + ":" + Button(argument) }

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

// Fingerprint stands for an input's text, to tell later whether it was edited.
func Fingerprint(field draft.Field, text string) string {
	sum := fnv.New64a()
	sum.Write([]byte(plaintext.Normalize(text)))
	return string(field) + "=" + strconv.FormatUint(sum.Sum64(), 36)
}

// seenIn always covers the inputs that say where a credential goes.
func (v *View) seenIn(panel Panel) string {
	if panel != v.Panel {
		return "" // A window that has not opened yet is given the form's by the script.
	}
	fields := append([]draft.Field{draft.FieldProvider, draft.FieldBaseURL, draft.FieldMethod}, v.PickerFields()...)
	var prints []string
	switch panel {
	case PluginsPanel:
		fields = append(fields, v.Draft.Dialog.Tab.QueryField(), v.Draft.Dialog.Tab.FilterField())
		for _, control := range v.shownControls() {
			prints = append(prints, Fingerprint(control.Field(), control.Value(v.Selections)))
		}
	case SlackPanel:
		fields = append(fields, draft.SlackFields()...)
	case PresetPanel:
	default:
		fields = append(fields, draft.FieldName, draft.FieldHarness, draft.FieldKeySource, draft.FieldSource, draft.FieldAccount, draft.FieldKeepKey,
			v.ModelField, draft.FieldBrowserChat, draft.FieldPlugins, draft.FieldFallbacks, draft.FieldJSON, draft.FieldDeployNow)
		for _, name := range workspace.Names() {
			fields = append(fields, draft.FileField(name))
		}
		fields = slices.Concat(fields, v.repositoryFields(), v.managerFields())
	}
	for _, field := range fields {
		prints = append(prints, Fingerprint(field, v.Draft.Value(field)))
	}
	return strings.Join(prints, " ")
}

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
func (v *View) errorsAt(field draft.Field) []string {
	messages := v.Problems.At(string(field))
	if len(messages) > 0 {
		return messages
	}
	if field == draft.FieldJSON && v.Problem != "" {
		return []string{v.Problem}
	}
	if field == draft.FieldPlugins && v.PluginsProblem != "" {
		return []string{v.PluginsProblem}
	}
	if field.OfRepositories() {
		return ui.ProblemsOf(v.Repositories.Blocked).At(string(field))
	}
	if field == draft.FieldMethod && v.unplaceable() {
		return []string{v.Lookup.Unplaceable}
	}
	if field == draft.FieldMethod && v.Draft.Method == draft.Operator {
		return nil // The server's setting may have changed since that was flagged.
	}
	for _, problem := range v.Flagged {
		if problem.Path == string(field) {
			messages = append(messages, problem.Message)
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

func (v *View) title() string {
	if v.Edits != nil {
		return "Edit Agent"
	}
	return "Create Agent"
}

func (v *View) lead() string {
	if v.Edits != nil {
		return "Changes take effect at its next deploy."
	}
	return "A name, a key and a model are enough."
}

func (v *View) head() ui.Head { return ui.Head{Title: v.title(), Refused: v.Refused()} }

func (v *View) refusalTitle() string {
	switch {
	case v.Journal.Has(creation.StageAgent):
		return "The Agent is saved, but not finished"
	case v.Edits != nil:
		return "The Agent was not changed"
	}
	return "The Agent was not created"
}

func (v *View) submitLabel() string {
	switch {
	case v.Edits == nil:
		return "Create Agent"
	case v.Deploys():
		return "Save and deploy"
	}
	return "Save changes"
}

func (v *View) deployHint() string {
	if v.Edits != nil {
		return "If the deploy fails, the Agent goes back to its last good version, if it has one."
	}
	return "Starts the Agent and tries its model. If anything fails, it is all undone and you get this form back."
}

// checkLabel names the button that finds out what a submit saved.
func (v *View) checkLabel() string {
	if v.OffersKeepKey && v.Draft.KeepKey {
		return "Check credential registration"
	}
	return "Check what was saved"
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
func (v *View) unplaced() []string {
	if v.Refused() {
		return nil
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

var neededLabels = map[draft.Field]string{
	draft.FieldName: "A name", draft.FieldBaseURL: "A base URL", draft.FieldKey: "An API key",
	draft.FieldSource: "A Credential Source", draft.FieldAccount: "An issued account",
	draft.FieldSecret: "A Secret with the API key", draft.FieldModel: "A model", draft.FieldManualModel: "A model",
}

func (v *View) neededLabel(field draft.Field) string {
	switch {
	case field == v.CredentialField && v.Draft.Method == draft.ChatGPT:
		return "A ChatGPT sign-in"
	case field == v.CredentialField && v.Draft.Method == draft.AccessToken:
		return "A token"
	}
	if name, ok := field.Binding(); ok {
		return "A Secret for " + name
	}
	return neededLabels[field]
}
