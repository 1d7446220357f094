package console

import (
	"cmp"
	"net/http"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/templates/create"
)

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
