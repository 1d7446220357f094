package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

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
	turn, err := a.server.Chats.Follow(ctx, a.actor, a.agent.NamespaceID, a.agent.AgentID, a.turn, progress)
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
