package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"berth/internal/access"
	"berth/internal/chat"
)

const chatPath = agentPath + "/chat"

type historyRequest struct {
	AgentParam
	Session string `query:"session" required:"true"`
}

type conversation struct {
	Session string `json:"session"`
}

func (s *server) chatRoutes() {
	register(s, s.answering(route{pattern: "POST " + chatPath, id: "sendMessage", summary: "Send a message and get the answer"}),
		func(ctx context.Context, actor access.Actor, in *agentRequest[chat.Input]) (*huma.StreamResponse, error) {
			turn, err := s.Chats.Send(ctx, actor, in.NamespaceID, in.AgentID, in.Body)
			return s.answerTo(actor, in.AgentParam, turn, func(ctx context.Context, turn chat.Turn, show func(chat.Turn)) (chat.Turn, error) {
				return s.Chats.Follow(ctx, actor, in.NamespaceID, in.AgentID, turn, show)
			}), err
		})

	one(s, route{pattern: "GET " + chatPath, id: "getHistory", summary: "Get the latest turns of one of the caller's conversations"},
		func(ctx context.Context, actor access.Actor, in *historyRequest) ([]chat.Turn, error) {
			return s.Chats.History(ctx, actor, in.NamespaceID, in.AgentID, in.Session)
		})

	none(s, route{pattern: "POST " + chatPath + "/stop", id: "stopAnswer", summary: "Stop the answer under way in a conversation"},
		func(ctx context.Context, actor access.Actor, in *agentRequest[conversation]) error {
			return s.Chats.Stop(ctx, actor, in.NamespaceID, in.AgentID, in.Body.Session)
		})
}
