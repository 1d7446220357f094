package console

import (
	"errors"
	"fmt"

	"berth/internal/chat"
	"berth/templates/agents"
)

func showChat(r *request) error { return r.renderChat(r.QueryParam("session"), "", nil) }

func streamChat(r *request) error {
	return r.streamAgent(0, func(live *liveRegions) error {
		view, err := r.chat(r.QueryParam("session"))
		if err != nil {
			return err
		}
		return errors.Join(live.showConversation(view), live.showHeader(view.Header), live.show(agents.ApprovalsID, agents.OthersApprovals(view)))
	})
}

// showConversation sends only the last turn again while its reply grows.
func (l *liveRegions) showConversation(view agents.ChatView) (err error) {
	last := view.LastTurn()
	if shape := fmt.Sprint(last.ID, last.State, view.Agent.Runtime.Status); shape != l.transcriptShape {
		l.transcriptShape, err = shape, l.show(agents.TranscriptID, agents.Transcript(view))
	} else if last.State == chat.Answering {
		err = l.show(agents.TurnID(last), agents.Turn(view, last))
	}
	return errors.Join(err, l.show(agents.ChatControlsID, agents.ChatControls(view)))
}

func sendMessage(r *request) error {
	var in chat.Input
	if err := r.Bind(&in); err != nil {
		return err
	}
	turn, err := r.app.Chats.Send(r.ctx, r.actor, r.namespaceID, r.id(), in)
	switch {
	case err == nil:
		return r.stayOr(r.links().Agent(r.id(), "/chat", "session", turn.Session))
	case r.isHTMX() || isDenial(err):
		return err
	}
	return r.renderChat(in.Session, in.Message, err)
}

func stopAnswer(r *request) error {
	session := r.posted("session")
	if err := r.app.Chats.Stop(r.ctx, r.actor, r.namespaceID, r.id(), session); err != nil {
		return err
	}
	return r.stayOr(r.links().Agent(r.id(), "/chat", "session", session))
}

func (r *request) renderChat(session, typed string, refusal error) error {
	view, err := r.chat(session)
	if err != nil {
		return r.followDeletion(err)
	}
	view.Typed, view.Problems, view.NewSession = typed, r.problemsOf(refusal), chat.NewSession()
	return screen(r, agents.Chat, view, view.Problems)
}

// chat loads a conversation, or the viewer's latest if session is empty.
func (r *request) chat(session string) (view agents.ChatView, err error) {
	if view.Header, err = r.header(); err != nil {
		return view, err
	}
	if view.Session = session; session == "" {
		if view.Session, err = r.app.Chats.LatestSession(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
			return view, err
		}
	}
	if view.Turns, err = r.app.Chats.History(r.ctx, r.actor, r.namespaceID, r.id(), view.Session); err != nil {
		return view, err
	}
	view.Approvable, err = r.app.Chats.Approvable(r.ctx, r.actor, r.namespaceID, r.id())
	return view, err
}
