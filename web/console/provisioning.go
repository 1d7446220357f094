package console

import (
	"net/http"

	"berth/internal/creation"
	"berth/templates/create"
)

// renderProvisioning shows the steps of a form's job, on a page of their own.
func (r *request) renderProvisioning(form creation.Form) error {
	job, err := r.app.Provisionings.Load(r.ctx, form.JobID())
	if err != nil {
		return err
	}
	if r.Request().Method == http.MethodPost || job.Finished() {
		return r.redirect(r.links().Draft(form.ID))
	}
	frame, err := r.frame()
	if err != nil {
		return err
	}
	return r.render(http.StatusOK, create.Provisioning(frame, form, job))
}

// streamProvisioning ends at the draft's own address, which by then leads to the
// Agent or shows the form again.
func streamProvisioning(r *request) error {
	form, err := r.app.Creations.Open(r.ctx, r.actor, r.namespaceID, r.QueryParam("draft"))
	if err != nil {
		return err
	}
	return r.stream(form.JobID(), 0, func(live *liveRegions) error {
		if form.JobID() == "" {
			return moveOn(r.links().Draft(form.ID))
		}
		job, err := r.app.Provisionings.Get(r.ctx, r.actor, r.namespaceID, form.JobID())
		switch {
		case err != nil:
			return err
		case job.Finished():
			return moveOn(r.links().Draft(form.ID))
		}
		return live.show(create.ProgressID, create.Progress(job))
	})
}
