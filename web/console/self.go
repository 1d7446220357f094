package console

import (
	"berth/internal/account"
	"berth/templates/people"
	"berth/templates/ui"
)

const accountPath = string(ui.Account)

func showAccount(r *request) error { return r.renderAccount(answer{}, nil) }

func changePassword(r *request) error {
	var change account.PasswordChange
	if err := r.Bind(&change); err != nil {
		return err
	}
	token, err := r.app.Accounts.ChangePassword(r.ctx, r.actor, change, r.RealIP())
	if err != nil {
		return r.renderAccount(answer{}, err)
	}
	if err := r.session.Begin(r.Response(), token); err != nil {
		return err
	}
	return r.done("Changed your password, and signed you out everywhere else", r.links().Page(accountPath))
}

func issueOwnKey(r *request) error {
	issued, err := r.app.Accounts.IssueOwnKey(r.ctx, r.actor, r.postedKey())
	return r.renderAccount(answer{issued: issued, keyRefusal: err}, nil)
}

func (r *request) renderAccount(a answer, passwordRefusal error) (err error) {
	view := people.AccountView{Problems: r.problemsOf(passwordRefusal)}
	if view.Person, err = r.app.Accounts.Self(r.ctx, r.actor); err != nil {
		return err
	}
	if view.Holdings, err = r.holdings(r.actor.ID, accountPath); err != nil {
		return err
	}
	if view.Keys, err = r.keys(r.actor.ID, accountPath, a); err != nil {
		return err
	}
	view.Keys.MayIssue = true
	return screen(r, people.Account, view, append(view.Problems, view.Keys.Problems...))
}
