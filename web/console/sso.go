package console

import (
	"errors"

	"berth/internal/fault"
	screens "berth/templates/account"
	"berth/templates/ui"
	"berth/web/wire"
)

const (
	ssoPath      = "/sign-in/sso"
	callbackPath = ssoPath + "/callback"
)

var errNoSSO = fault.New(fault.NotFound, "This Berth has no single sign-on. Sign in with a password")

func beginSSO(r *request) error {
	next := r.afterSignIn(r.QueryParam("next"))
	if r.app.SSO == nil {
		return r.refuseSSO(next, errNoSSO)
	}
	attempt, address, err := r.app.SSO.Begin(r.ctx, r.ssoCallback())
	if err == nil {
		err = r.session.KeepAttempt(r.Response(), attempt, next)
	}
	if err != nil {
		return r.refuseSSO(next, err)
	}
	return r.redirect(address)
}

func finishSSO(r *request) error {
	if r.app.SSO == nil {
		return r.refuseSSO("", errNoSSO)
	}
	attempt, next, err := r.session.TakeAttempt(r.Response(), r.QueryParam("state"))
	if err != nil {
		if _, signedOut := r.session.Actor(); signedOut == nil {
			return home(r) // They went Back to a reply that has already signed them in.
		}
		return r.refuseSSO("", err)
	}
	who, err := r.app.SSO.Finish(r.ctx, r.ssoCallback(), attempt, r.QueryParams())
	if err != nil {
		return r.refuseSSO(next, err)
	}
	token, err := r.app.Accounts.SignInAs(r.ctx, who)
	if err != nil {
		return r.refuseSSO(next, err)
	}
	if err := r.session.Begin(r.Response(), token); err != nil {
		return err
	}
	return r.redirect(r.afterSignIn(next))
}

// resumeForm takes the text that a sign-in page carries, once its owner has
// signed in from another tab. The text is too long for a cookie, so it waits in
// that page while they are at the provider.
func resumeForm(r *request) error {
	view := screens.SignInView{Next: r.posted("next"), Carried: r.posted("carried")}
	err := r.restoreForm(view.Next, view.Carried)
	if err == nil {
		return r.redirect(r.afterSignIn(view.Next))
	}
	if fault.Is(err, fault.Unauthenticated) {
		err = fault.New(fault.Unauthenticated, "Sign in first, and then bring back your form")
	}
	view.Problems = r.problemsOf(err)
	return r.renderSignIn(wire.Status(fault.From(err).Code), view)
}

func (r *request) refuseSSO(next string, err error) error {
	failure := fault.From(err)
	r.app.Log.WarnContext(r.ctx, "single sign-on failed", "reason", failure.Message, "cause", errors.Unwrap(failure))
	return r.renderSignIn(wire.Status(failure.Code), screens.SignInView{Next: next, Problems: ui.ProblemsOf(failure)})
}

func (r *request) ssoCallback() string { return r.publicURL + Path + callbackPath }

// ssoLink starts at the public URL, whichever name the page was opened by: the
// reply comes there, and needs the attempt's cookie.
func (r *request) ssoLink(view screens.SignInView) string {
	next := view.Next
	if view.Carried != "" {
		next = "" // The new tab would show the form without that text.
	}
	return ui.Links{Root: r.publicURL + Path}.Page(ssoPath, "next", next)
}
