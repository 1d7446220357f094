package console

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/secret"
	"berth/templates/create"
)

func showForm(r *request) error {
	id := r.QueryParam("draft")
	isNew := id == ""
	if isNew {
		id = creation.NewDraftID()
	}
	form, err := r.app.Creations.Open(r.ctx, r.actor, r.namespaceID, id)
	switch {
	case err != nil:
		return r.refuseForm(err)
	case isNew:
		// With the draft's ID in each link, a reload or a second tab finds it.
		return r.showStart(form.ID)
	}
	return r.renderForm(creation.Outcome{Form: form}, "", "")
}

func postForm(r *request) error {
	pressed, argument, _ := strings.Cut(r.posted(create.ButtonInput), ":")
	button, post := create.Button(pressed), postOf(r.Request().PostForm)
	post.Command, post.InDrawer = r.commandFor(button, argument), r.panel() == create.SlackPanel
	outcome, err := r.app.Creations.Handle(r.ctx, r.actor, r.namespaceID, r.QueryParam("draft"), post)
	switch {
	case err == nil:
		return r.renderForm(outcome, button, draft.Field(argument))
	case !r.isHTMX():
		return r.refuseForm(err)
	case button == create.RetryCheck && fault.Is(err, fault.Forbidden):
		return r.redirect(r.links().Draft(r.QueryParam("draft")))
	}
	return err // The page stays as it is, with what was typed.
}

// refuseForm tells someone who may not create Agents why there is no form.
func (r *request) refuseForm(refusal error) error {
	if !fault.Is(refusal, fault.Forbidden) {
		return refusal
	}
	frame, err := r.frame()
	if err != nil {
		return err
	}
	return r.render(http.StatusForbidden, create.Refusal(frame, fault.From(refusal).Message))
}

func postOf(posted url.Values) creation.Post {
	seen := strings.Fields(posted.Get(create.SeenInput))
	post := creation.Post{
		Inputs: map[draft.Field]string{},
		Shown: func(field draft.Field, text string) bool {
			return slices.Contains(seen, create.Fingerprint(field, text))
		},
		Key: posted.Get(string(draft.FieldKey)),
	}
	for name := range posted {
		if field := draft.Field(name); field.Kept() {
			post.Inputs[field] = posted.Get(name)
		}
	}
	return post
}

var commands = map[create.Button]creation.Command{
	create.Create:               creation.Submit{},
	create.Overwrite:            creation.Overwrite{},
	create.BeginSignIn:          creation.BeginSignIn{},
	create.CancelSignIn:         creation.CancelSignIn{},
	create.Test:                 creation.TestConnection{},
	create.ListModels:           creation.ListModels{},
	create.EnterManually:        creation.Apply{Action: draft.SetManual{On: true}},
	create.ChooseFromList:       creation.Apply{Action: draft.SetManual{On: false}},
	create.ResetTemplate:        creation.Apply{Action: draft.ResetTemplate{}},
	create.UndoReset:            creation.Apply{Action: draft.UndoReset{}},
	create.ApplySlack:           creation.Apply{Action: draft.ApplySlack{}},
	create.CancelSlack:          creation.Apply{Action: draft.CancelSlack{}},
	create.StartOver:            creation.StartOver{},
	create.DiscardConfiguration: creation.DiscardConfiguration{},
	create.CheckSaved:           creation.CheckSaved{},
}

func (r *request) commandFor(button create.Button, argument string) creation.Command {
	if r.panel() == create.PluginsPanel {
		return creation.InDialog{Action: dialogAction(button, argument)}
	}
	switch picker := draft.Field(argument); button {
	case create.OpenPanel:
		if create.Panel(argument) == create.SlackPanel {
			return creation.Apply{Action: draft.OpenSlack{}}
		}
		return creation.InDialog{}
	case create.ToggleSlackID:
		return toggleSlackID(argument)
	case create.UsePreset:
		return creation.UsePreset{ID: r.QueryParam("preset")}
	case create.NewSecret:
		return creation.CreateSecret{For: picker, Input: secret.Input{
			Name:  r.posted(string(creation.NewSecretField(picker, "name"))),
			Value: r.posted(string(creation.NewSecretField(picker, "value"))),
		}}
	case create.RemoveRepository:
		return creation.Apply{Action: draft.ChooseRepository{Ref: argument}}
	case create.MoveIntoSecret:
		return creation.MoveIntoSecret{Pointer: argument}
	default:
		return commands[button]
	}
}

// renderForm answers the press of a button, which for a new Secret belongs to picker.
func (r *request) renderForm(outcome creation.Outcome, pressed create.Button, picker draft.Field) error {
	if outcome.Finished {
		return r.redirect(r.pageOfSaved(outcome.Form))
	}
	if outcome.JobID() != "" {
		return r.renderProvisioning(outcome.Form)
	}
	view := create.View{
		Outcome:  outcome,
		View:     outcome.Draft.View(outcome.KeyTyped || outcome.HasSavedKey()),
		Pressed:  pressed,
		Panel:    r.panel(),
		Problems: r.problemsOf(outcome.Refusal),
	}
	if pressed == create.OpenPanel && outcome.Refusal == nil {
		view.Opens = create.Panel(picker)
	}
	if page := r.nextPage(&view); page != "" {
		return r.redirect(page)
	}
	view.Focus = focusAfter(view, picker)
	if view.Failure != nil && r.Request().Method == http.MethodGet {
		view.Focus = create.FailurePanel
	}
	r.openDrawer(&view)
	if err := r.loadPanel(&view); err != nil {
		return err
	}
	if err := r.loadPickers(&view); err != nil {
		return err
	}
	r.loadRepositories(&view)
	if state, ok := view.Pickers[picker]; ok && pressed == create.NewSecret && outcome.Refusal == nil {
		// The Secret is made, so its dialog starts afresh.
		state.NewName = ""
		view.Pickers[picker] = state
	}
	// Only a submit is refused as a whole: any other post did save the draft.
	status := http.StatusOK
	if view.Refused() {
		status = http.StatusUnprocessableEntity
	}
	if r.isPartial() {
		return r.render(status, create.Partial(&view))
	}
	frame, err := r.frame()
	if err != nil {
		return err
	}
	return r.render(status, create.Page(frame, &view))
}

// openDrawer fills the Slack drawer however it was reached, as by going back to its page.
func (r *request) openDrawer(view *create.View) {
	if view.Panel != create.SlackPanel || view.ClosesPanel() {
		return
	}
	if view.Draft, view.SlackDeclined = draft.Apply(view.Draft, draft.OpenSlack{}); view.Refusal == nil {
		view.Problems = r.problemsOf(view.Draft.DrawerProblems())
	}
}

// pageOfSaved opens the version that the form deployed, or else the Agent as it was saved.
func (r *request) pageOfSaved(form creation.Form) string {
	return r.links().Agent(form.AgentID(), "", "revision", cmp.Or(form.VersionID(), unsavedRevision))
}

// focusAfter returns the input that a person needs next, if it is not the one
// that they are in. After a refused submit the error summary takes the focus.
func focusAfter(view create.View, picker draft.Field) string {
	switch {
	case view.Refused(), view.Pressed == create.ApplySlack, view.Pressed == create.UsePreset:
		return ""
	case len(view.Problems.At(string(draft.FieldJSON))) > 0:
		return string(draft.FieldJSON)
	case len(view.Problems) > 0 && view.Pressed != "":
		return view.Problems[0].Field
	}
	switch view.Pressed {
	case create.EnterManually, create.ChooseFromList, create.ListModels:
		return string(view.ModelField)
	case create.NewSecret:
		return create.OptionID(picker, view.Draft.Value(picker))
	case create.UndoReset, create.MoveIntoSecret:
		return string(draft.FieldJSON)
	case create.BeginSignIn, create.CancelSignIn:
		return create.SignInPanel
	case create.RemovePlugin:
		return string(view.Draft.Dialog.Tab.QueryField())
	case create.RemoveRepository:
		return string(draft.FieldRepositories)
	case create.RetryCheck:
		return create.AccessPanel
	case create.StartOver, create.DiscardConfiguration:
		return string(draft.FieldName)
	default:
		return ""
	}
}
