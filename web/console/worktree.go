package console

import (
	"errors"

	"berth/internal/chat"
	"berth/internal/fault"
	"berth/internal/worktree"
	"berth/templates/agents"
	"berth/templates/worktrees"
)

func showWorktree(r *request) error { return r.renderWorktree(r.QueryParam("session"), "", nil) }

func streamWorktree(r *request) error {
	id := r.Param("worktree")
	return r.streamAgent(worktree.PollInterval, func(live *liveRegions) error {
		view, err := r.worktree(r.QueryParam("session"))
		switch {
		case errors.Is(err, worktree.ErrMissing):
			return moveOn(r.afterWorktree(id, r.links().Agent(r.id(), "/worktrees")))
		case err != nil:
			return err
		case r.QueryParam("creating") != "" && !view.IsBeingMade():
			return moveOn(r.worktreeLink(id))
		case r.QueryParam("chatting") != "":
			// The message box stays whatever becomes of the worktree, since it may hold text.
			err = live.showConversation(view.ChatView)
		}
		return errors.Join(err, live.showHeader(view.Header),
			live.show(worktrees.HeadingID, worktrees.Heading(view, worktrees.SessionsTab)),
			live.show(worktrees.StandingID, worktrees.Standing(view)), live.show(worktrees.DetailsID, worktrees.Details(view)))
	})
}

func showDiff(r *request) error {
	page, err := r.worktree(worktrees.NewSession)
	if err != nil {
		return r.followDeletion(err)
	}
	view := worktrees.DiffView{PageView: page, Only: r.QueryParam("file")}
	view.Diff, err = r.app.Worktrees.Diff(r.ctx, r.actor, r.namespaceID, r.id(), page.Card.ID, view.Only)
	if isDenial(err) || fault.Is(err, fault.Internal) {
		return err
	}
	view.Failure = fault.From(err)
	return screen(r, worktrees.Diff, view, nil)
}

func promptWorktree(r *request) error {
	var in chat.Input
	if err := r.Bind(&in); err != nil {
		return err
	}
	id := r.Param("worktree")
	turn, err := r.app.Worktrees.Prompt(r.ctx, r.actor, r.namespaceID, r.id(), id, in)
	switch {
	case err == nil && in.Session == "":
		return r.redirect(r.worktreeLink(id, "session", turn.Session))
	case err == nil:
		return r.stayOr(r.worktreeLink(id, "session", turn.Session))
	case r.isHTMX() || isDenial(err):
		return err
	case in.Session == "":
		in.Session = worktrees.NewSession
	}
	return r.renderWorktree(in.Session, in.Message, err)
}

func stopSession(r *request) error {
	id, session := r.Param("worktree"), r.posted("session")
	if err := r.app.Worktrees.StopSession(r.ctx, r.actor, r.namespaceID, r.id(), id, session); err != nil {
		return err
	}
	return r.stayOr(r.worktreeLink(id, "session", session))
}

func (r *request) renderWorktree(session, typed string, refusal error) error {
	view, err := r.worktree(session)
	if errors.Is(err, worktree.ErrMissing) {
		if form := r.afterWorktree(r.Param("worktree"), ""); form != "" {
			return r.redirect(form)
		}
	}
	if err != nil {
		return r.followDeletion(err)
	}
	view.Typed, view.Problems = typed, r.problemsOf(refusal)
	return screen(r, worktrees.Page, view, view.Problems)
}

// afterWorktree is the filled form for a worktree whose creation failed, or else otherwise.
func (r *request) afterWorktree(id, otherwise string) string {
	if attempt, err := r.app.Worktrees.Attempt(r.ctx, r.actor, r.namespaceID, r.id(), id); err == nil && attempt.State == worktree.Failed {
		return r.links().Agent(r.id(), "/worktrees/new", "attempt", id)
	}
	return otherwise
}

// worktree loads a worktree's page with one session, or with the latest if session is empty.
func (r *request) worktree(session string) (view worktrees.PageView, err error) {
	id := r.Param("worktree")
	view.ChatView = agents.ChatView{WorktreeID: id}
	if view.Header, err = r.header(); err != nil {
		return view, err
	}
	if view.Card, err = r.app.Worktrees.Glance(r.ctx, r.actor, r.namespaceID, r.id(), id); err != nil {
		return view, err
	}
	if view.Sections, err = r.app.Worktrees.Sections(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return view, err
	}
	if sessions := view.Card.Sessions; session == "" && len(sessions) > 0 {
		session = sessions[len(sessions)-1].ID
	}
	if session == "" || session == worktrees.NewSession {
		return view, nil
	}
	view.Session = session
	if view.Turns, err = r.app.Worktrees.History(r.ctx, r.actor, r.namespaceID, r.id(), id, session); err != nil {
		return view, err
	}
	view.Approvable, err = r.app.Chats.Approvable(r.ctx, r.actor, r.namespaceID, r.id())
	return view, err
}
