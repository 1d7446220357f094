package console

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/worktree"
	"berth/templates/worktrees"
)

// boardInterval keeps the words of a reply, which no card shows, from redrawing the board.
const boardInterval = 200 * time.Millisecond

func (con *Console) mountWorktrees(g *echo.Group) {
	const board, one = "/agents/:id/worktrees", "/agents/:id/worktrees/:worktree"
	g.GET(board, con.inNamespace(operating(showBoard)))
	g.GET(board+"/events", con.inNamespace(operating(streamBoard)))
	g.GET(board+"/new", con.inNamespace(operating(showWorktreeForm)))
	g.POST(board, con.inNamespace(createWorktree))

	g.GET(one, con.inNamespace(operating(showWorktree)))
	g.GET(one+"/events", con.inNamespace(operating(streamWorktree)))
	g.GET(one+"/diff", con.inNamespace(operating(showDiff)))
	g.POST(one+"/chat", con.inNamespace(promptWorktree))
	g.POST(one+"/chat/stop", con.inNamespace(stopSession))
	g.POST(one+"/section", con.inNamespace(moveWorktree))
	g.POST(one+"/stop", con.inNamespace(onCard((*worktree.Service).Stop)))
	g.POST(one+"/run-script/start", con.inNamespace(onCard((*worktree.Service).StartScript)))
	g.POST(one+"/run-script/stop", con.inNamespace(onCard((*worktree.Service).StopScript)))
}

func showBoard(r *request) error {
	view, err := r.board()
	if err != nil {
		return r.followDeletion(err)
	}
	return screen(r, worktrees.Board, view, nil)
}

func streamBoard(r *request) error {
	return r.streamAgent(worktree.PollInterval, func(live *liveRegions) error {
		view, err := r.board()
		if err != nil {
			return err
		}
		err = errors.Join(live.showHeader(view.Header), live.show(worktrees.BoardID, worktrees.BoardBody(view)))
		time.Sleep(boardInterval)
		return err
	})
}

// showWorktreeForm fills the form from a creation that failed, if the URL names one.
func showWorktreeForm(r *request) error {
	id := r.QueryParam("attempt")
	if id == "" {
		return r.renderWorktreeForm(worktrees.FormView{})
	}
	attempt, err := r.app.Worktrees.Attempt(r.ctx, r.actor, r.namespaceID, r.id(), id)
	if err != nil {
		return err
	}
	if attempt.State != worktree.Failed {
		return r.redirect(r.worktreeLink(id))
	}
	return r.renderWorktreeForm(worktrees.FormView{Typed: attempt.Input(), Setup: attempt.Setup, Problems: r.problemsOf(attempt.Failure), IsPast: true})
}

func createWorktree(r *request) error {
	var in worktree.Input
	if err := r.Bind(&in); err != nil {
		return err
	}
	in.Name = strings.TrimSpace(in.Name)
	id, err := r.app.Worktrees.Begin(r.ctx, r.actor, r.namespaceID, r.id(), in)
	switch {
	case err == nil:
		return r.redirect(r.worktreeLink(id))
	case isDenial(err):
		return err
	}
	return r.renderWorktreeForm(worktrees.FormView{Typed: in, Problems: r.problemsOf(err)})
}

func moveWorktree(r *request) error {
	if _, err := r.app.Worktrees.Move(r.ctx, r.actor, r.namespaceID, r.id(), r.Param("worktree"), strings.TrimSpace(r.posted("section"))); err != nil {
		return err
	}
	return r.stayOr(r.pageOfCard())
}

// onCard serves a button of a card, whose result the page's stream shows.
func onCard(operation func(s *worktree.Service, ctx context.Context, actor access.Actor, namespaceID, agentID, id string) error) handler {
	return func(r *request) error {
		if err := operation(r.app.Worktrees, r.ctx, r.actor, r.namespaceID, r.id(), r.Param("worktree")); err != nil {
			return err
		}
		return r.stayOr(r.pageOfCard())
	}
}

func (r *request) board() (view worktrees.BoardView, err error) {
	if view.Header, err = r.header(); err == nil {
		view.Board, err = r.app.Worktrees.Board(r.ctx, r.actor, r.namespaceID, r.id())
	}
	return view, err
}

func (r *request) renderWorktreeForm(view worktrees.FormView) (err error) {
	if view.BoardView, err = r.board(); err != nil {
		return r.followDeletion(err)
	}
	if view.IsPast {
		return screen(r, worktrees.Form, view, nil)
	}
	return screen(r, worktrees.Form, view, view.Problems)
}

// pageOfCard is the page that a card's button was on.
func (r *request) pageOfCard() string {
	if r.QueryParam("from") == worktrees.FromPage {
		return r.worktreeLink(r.Param("worktree"))
	}
	return r.links().Agent(r.id(), "/worktrees")
}

func (r *request) worktreeLink(id string, query ...string) string {
	return r.links().Agent(r.id(), "/worktrees/"+url.PathEscape(id), query...)
}
