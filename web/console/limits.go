package console

import (
	"strconv"
	"strings"

	"berth/internal/access"
	"berth/templates/namespaces"
)

// setRunningLimit takes an empty field for the server's limit.
func setRunningLimit(r *request) error {
	var limit *int
	if typed := strings.TrimSpace(r.posted(namespaces.RunningField)); typed != "" {
		limit = new(int(tokensIn(typed)))
	}
	_, err := r.app.Fleet.SetRunningLimit(r.ctx, r.actor, r.id(), limit)
	switch {
	case isDenial(err):
		return err
	case err != nil:
		return r.renderNamespace(nil, err, nil)
	}
	return r.done("Saved the limit", r.links().Namespace(r.id(), ""))
}

func (r *request) limits() (view namespaces.LimitsView, err error) {
	view.MayChange = r.may(access.Administer, access.Installation())
	view.Limits, err = r.app.Fleet.Limits(r.ctx, r.actor, r.id())
	if r.Request().PostForm.Has(namespaces.RunningField) {
		view.Typed = r.posted(namespaces.RunningField)
	} else if view.Running.IsOwn {
		view.Typed = strconv.Itoa(view.Running.Limit)
	}
	return view, err
}
