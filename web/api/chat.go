package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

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
	send := route{pattern: "POST " + chatPath, id: "sendMessage", summary: "Send a message and get the answer"}.describe()
	send.Responses = map[string]*huma.Response{strconv.Itoa(http.StatusOK): {
		Description: "The finished turn, or the events that lead to it if the request accepts " + eventStream,
		Content: map[string]*huma.MediaType{
			echo.MIMEApplicationJSON: {Schema: schemaOf[envelope[chat.Turn]](s.huma.OpenAPI().Components.Schemas)},
			eventStream:              {Schema: &huma.Schema{Type: huma.TypeString}},
		},
	}}
	register(s, send, func(ctx context.Context, actor access.Actor, in *agentRequest[chat.Input]) (*huma.StreamResponse, error) {
		turn, err := s.Chats.Send(ctx, actor, in.NamespaceID, in.AgentID, in.Body)
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			c := humaecho.UnwrapV4(ctx)
			pending := answer{server: s, request: c.Request(), actor: actor, agent: in.AgentParam, turn: turn}
			if err := pending.deliver(c); err != nil {
				c.Error(err)
			}
		}}, err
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
