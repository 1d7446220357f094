package attention

import (
	"context"
	"slices"
	"time"

	"berth/internal/access"
	"berth/internal/chat"
	"berth/internal/fault"
	"berth/internal/naming"
)

// waitingRequests are those of agent_manager.
func (s *Service) waitingRequests(context.Context) (entries []Entry, _ error) {
	for _, r := range s.Manager.Waiting() {
		entries = append(entries, Entry{
			ID: idOf("approval", r.ID), Kind: ApprovalWaiting, NamespaceID: r.NamespaceID, AgentID: r.AgentID, AgentName: r.AgentName, WorktreeID: r.WorktreeID,
			Title: quote(r.AgentName) + " asks: " + r.Title, Detail: deadline(r.ExpiresAt),
			Remedy: DecideRequest, isFor: whoMay(access.Operate, r.AgentID),
		})
	}
	return entries, nil
}

// waitingCalls are those of tools, in chats.
func (s *Service) waitingCalls(context.Context) (entries []Entry, _ error) {
	for _, call := range s.Chats.Waiting() {
		entries = append(entries, Entry{
			ID: idOf("approval", call.ID), Kind: ApprovalWaiting, NamespaceID: call.NamespaceID, AgentID: call.AgentID, AgentName: call.AgentName,
			// The Agent names the tool, and is not trusted to be brief.
			Title: quote(call.AgentName) + " asks to call " + naming.Shorten(call.Call(), naming.MaxLength), Detail: deadline(call.ExpiresAt),
			Remedy: DecideCall, isFor: whoMayApprove(call),
		})
	}
	return entries, nil
}

func whoMayApprove(call chat.WaitingCall) audience {
	return func(ctx context.Context, v *viewer) (bool, error) {
		// Asked first, because a refusal by the chat would be audited.
		if operates, err := whoMay(access.Operate, call.AgentID)(ctx, v); !operates {
			return false, err
		}
		approvable, err := v.Chats.Approvable(ctx, v.actor, call.NamespaceID, call.AgentID)
		return slices.ContainsFunc(approvable, func(a chat.Approval) bool { return a.ID == call.ID }), fault.Ignore(err, fault.NotFound, fault.Forbidden)
	}
}

func deadline(t time.Time) string {
	return "It is refused if nobody answers by " + t.UTC().Format("15:04") + " UTC"
}
