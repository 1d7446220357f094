package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/chat"
	"berth/internal/fault"
	"berth/web/wire"
)

const (
	eventStream = "text/event-stream"
	// keepAliveInterval is well under the minute that proxies allow a quiet stream.
	keepAliveInterval = 20 * time.Second
)

// answer is a turn that has begun and that its sender is waiting for.
type answer struct {
	server  *server
	request *http.Request
	actor   access.Actor
	agent   AgentParam
	turn    chat.Turn
	follow  follower
}

// follower is [chat.Service.Follow] for a certain caller and Agent.
type follower func(ctx context.Context, turn chat.Turn, show func(chat.Turn)) (chat.Turn, error)

// answering describes a route that begins a turn and replies with its answer.
func (s *server) answering(r route) huma.Operation {
	description := r.describe()
	description.Responses = map[string]*huma.Response{strconv.Itoa(http.StatusOK): {
		Description: "The finished turn, or the events that lead to it if the request accepts " + eventStream,
		Content: map[string]*huma.MediaType{
			echo.MIMEApplicationJSON: {Schema: schemaOf[envelope[chat.Turn]](s.huma.OpenAPI().Components.Schemas)},
			eventStream:              {Schema: &huma.Schema{Type: huma.TypeString}},
		},
	}}
	return description
}

// answerTo is the reply of such a route.
func (s *server) answerTo(actor access.Actor, agent AgentParam, turn chat.Turn, follow follower) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		c := humaecho.UnwrapV4(ctx)
		pending := answer{server: s, request: c.Request(), actor: actor, agent: agent, turn: turn, follow: follow}
		if err := pending.deliver(c); err != nil {
			c.Error(err)
		}
	}}
}

// deliver sends the answer in the form that the request accepts.
func (a answer) deliver(c echo.Context) error {
	ctx := c.Request().Context()
	if strings.Contains(c.Request().Header.Get(echo.HeaderAccept), eventStream) {
		return wire.Streaming(ctx, c.Response(), a.stream)
	}
	turn, err := a.await(ctx, func(chat.Turn) {})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, enclose(ctx, turn))
}

// stream sends "progress" with the turn so far, then "done" or "error" with the
// body that a plain request would have got.
func (a answer) stream(ctx context.Context, stream wire.Stream) error {
	// A write fails only when the client has left, and that ends ctx.
	progress := func(turn chat.Turn) { _ = sendEvent(stream, "progress", enclose(ctx, turn)) }
	progress(a.turn)
	for {
		// Following again repeats the progress, which keeps the stream alive.
		interval, cancel := context.WithTimeout(ctx, keepAliveInterval)
		turn, err := a.await(interval, progress)
		cancel()
		switch {
		case err == nil:
			return sendEvent(stream, "done", enclose(ctx, turn))
		case ctx.Err() != nil:
			return err
		case !errors.Is(err, context.DeadlineExceeded):
			return sendEvent(stream, "error", wire.Report(ctx, a.server.Log, chatPath, err))
		}
	}
}

// await returns an error for a turn that ended early, so that no script takes
// half an answer for a whole one.
func (a answer) await(ctx context.Context, progress func(chat.Turn)) (chat.Turn, error) {
	ctx, stop := a.server.Access.While(ctx, a.permitted)
	defer stop()
	turn, err := a.follow(ctx, a.turn, progress)
	if err != nil {
		return turn, cmp.Or(context.Cause(ctx), err)
	}
	switch turn.State {
	case chat.Failed:
		return turn, fault.New(fault.DependencyUnavailable, "%s", turn.Failure)
	case chat.Stopped:
		return turn, fault.New(fault.ResourceConflict, "The answer was stopped before it was complete")
	default:
		return turn, nil
	}
}

// permitted fails once the request's key, session or permission has gone.
func (a answer) permitted(ctx context.Context) error {
	if _, err := a.server.sender(a.request.WithContext(ctx)); err != nil {
		return err
	}
	return a.server.Access.Require(ctx, a.actor, access.Operate, access.Agent(a.agent.NamespaceID, a.agent.AgentID))
}

func sendEvent(stream wire.Stream, name string, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return stream.Send(wire.Event{Name: name, Data: string(data)})
}
