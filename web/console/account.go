package console

import (
	"net/http"

	"berth/internal/account"
	"berth/internal/fault"
	screens "berth/templates/account"
	"berth/web/wire"
)

func showSignIn(r *request) error {
	next := r.QueryParam("next")
	if _, err := r.session.Actor(); err == nil {
		return r.redirect(r.afterSignIn(next))
	}
	return r.renderSignIn(http.StatusOK, screens.SignInView{Next: next})
}

func signIn(r *request) error {
	var given account.Credentials
	if err := r.Bind(&given); err != nil {
		return err
	}
	view := screens.SignInView{Email: given.Email, Next: r.posted("next"), Carried: r.posted("carried")}
	token, err := r.app.Accounts.SignIn(r.ctx, given, r.RealIP())
	if err != nil {
		view.Problems = r.problemsOf(err)
		if fault.Is(err, fault.RateLimited) {
			r.Response().Header().Set("Retry-After", "60")
			return r.renderSignIn(wire.Status(fault.RateLimited), view)
		}
		return r.renderSignIn(statusWith(view.Problems), view)
	}
	if err := r.session.Begin(r.Response(), token); err != nil {
		return err
	}
	if view.Carried != "" {
		if err := r.restoreForm(view.Next, view.Carried); err != nil {
			return err
		}
	}
	return r.redirect(r.afterSignIn(view.Next))
}

func signOut(r *request) error {
	if err := r.session.End(r.Response(), r.actor); err != nil {
		return err
	}
	return r.redirect(r.links().In("").Page("/sign-in"))
}

func showWelcome(r *request) error { return r.renderWelcome("", nil) }

func redeemLink(r *request) error {
	var chosen account.NewCredentials
	if err := r.Bind(&chosen); err != nil {
		return err
	}
	token, err := r.app.Accounts.RedeemLink(r.ctx, r.Param("token"), chosen)
	if err != nil {
		return r.renderWelcome(chosen.Email, err)
	}
	if err := r.session.Begin(r.Response(), token); err != nil {
		return err
	}
	return r.redirect(r.links().Agents())
}

func (r *request) renderSignIn(status int, view screens.SignInView) error {
	claimed, err := r.app.Accounts.Claimed(r.ctx)
	if err != nil {
		return err
	}
	view.Unclaimed = !claimed
	if r.app.SSO != nil {
		view.Provider, view.ProviderLink = r.app.SSO.Name(), r.ssoLink(view)
	}
	return r.render(status, screens.SignIn(view))
}

func (r *request) renderWelcome(email string, refusal error) error {
	holder, err := r.app.Accounts.LinkHolder(r.ctx, r.Param("token"))
	if err != nil {
		return err
	}
	view := screens.WelcomeView{Action: r.Request().URL.EscapedPath(), Email: email, Problems: r.problemsOf(refusal)}
	if holder.ID != "" {
		view.Holder, view.Email = holder.Status, holder.Email
	}
	return r.render(statusWith(view.Problems), screens.Welcome(view))
}

func (r *request) afterSignIn(next string) string {
	if r.isConsolePage(next) {
		return next
	}
	return r.links().Agents()
}
