package console

import (
	"net/http"
	"strings"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/fault"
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
