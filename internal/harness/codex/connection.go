package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"berth/internal/harness"
	"berth/internal/harness/internal/talk"
)

const (
	callLimit = 2 * time.Minute
	// silenceLimit is well beyond the five minutes for which Codex waits, without
	// a word, on a model or a command.
	silenceLimit = 15 * time.Minute

	methodNotFound = -32601
)

// frame is one message from Codex. A response has an ID, an event has a
// Method, and a request has both.
type frame struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code int `json:"code"`
	} `json:"error"`
}

// connection is an authenticated socket to an app-server, for one reader.
// It is of no further use after any failure but [talk.ErrRefused].
type connection struct {
	socket *websocket.Conn
	calls  int
	early  talk.Backlog[frame]
}

func connect(ctx context.Context, to harness.Endpoint) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	socket, err := talk.Dial(ctx, to, http.Header{"Authorization": {"Bearer " + to.Token}})
	if err != nil {
		return nil, err
	}
	c := &connection{socket: socket}
	if err := c.initialize(ctx); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) initialize(ctx context.Context) error {
	err := c.call(ctx, "initialize", object{
		"clientInfo": object{"name": "berth", "version": Version},
		"capabilities": object{
			// For a turn's additionalContext, and to end its commands.
			"experimentalApi":           true,
			"optOutNotificationMethods": []string{"item/commandExecution/outputDelta", "turn/diff/updated"},
		},
	}, nil)
	if err != nil {
		return err
	}
	return wsjson.Write(ctx, c.socket, object{"method": "initialized"})
}

// call makes a request and decodes its answer into result, unless that is nil.
func (c *connection) call(ctx context.Context, method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	c.calls++
	if err := wsjson.Write(ctx, c.socket, object{"id": c.calls, "method": method, "params": params}); err != nil {
		return err
	}
	answer, err := c.await(ctx, strconv.Itoa(c.calls))
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", method, err)
	case answer.Error != nil:
		return fmt.Errorf("%s: %w with code %d", method, talk.ErrRefused, answer.Error.Code)
	case result == nil:
		return nil
	default:
		return json.Unmarshal(answer.Result, result)
	}
}

func (c *connection) await(ctx context.Context, id string) (frame, error) {
	for {
		next, err := c.read(ctx)
		if err != nil || next.Method == "" && string(next.ID) == id {
			return next, err
		}
		if err := c.early.Push(frame{ID: next.ID, Method: next.Method, Params: next.Params}, len(next.ID)+len(next.Method)+len(next.Params)); err != nil {
			return frame{}, err
		}
	}
}

// next returns the next event, in the order of arrival.
func (c *connection) next(ctx context.Context) (frame, error) {
	return c.early.Next(ctx, c.read)
}

// read declines each request, such as a question for the person, so that the
// turn goes on without the answer. It leaves an elicitation to the [asker].
func (c *connection) read(ctx context.Context) (frame, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	var next frame
	_, data, err := c.socket.Read(ctx)
	if err == nil {
		err = json.Unmarshal(data, &next)
	}
	if err == nil && next.ID != nil && next.Method != "" && next.Method != elicitation {
		err = wsjson.Write(ctx, c.socket, object{"id": next.ID, "error": object{"code": methodNotFound, "message": "Ask in your reply instead"}})
	}
	return next, err
}

// close skips the closing handshake, which the Agent could hold up.
func (c *connection) close() { _ = c.socket.CloseNow() }
