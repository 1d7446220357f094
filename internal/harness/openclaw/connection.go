package openclaw

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"berth/internal/harness"
	"berth/internal/harness/internal/talk"
)

const (
	protocolVersion = 4
	// silenceLimit is several of the ticks that a live gateway sends.
	silenceLimit = 2 * time.Minute
)

// frame is one message from the gateway: a response or an event.
type frame struct {
	Type    string          `json:"type"`
	ID      string          `json:"id"`
	OK      bool            `json:"ok"`
	Event   string          `json:"event"`
	Payload json.RawMessage `json:"payload"`
	Error   struct {
		Code string `json:"code"`
	} `json:"error"`
}

// connection is an authenticated socket to a gateway, for one goroutine. It is
// of no further use once a method has failed.
type connection struct {
	socket *websocket.Conn
	early  talk.Backlog[frame]
}

func connect(ctx context.Context, to harness.Endpoint) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	socket, err := talk.Dial(ctx, to, nil)
	if err != nil {
		return nil, err
	}
	c := &connection{socket: socket}
	if err := c.authenticate(ctx, to.Token); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) authenticate(ctx context.Context, token string) error {
	// The gateway speaks first, with a challenge that only paired devices sign.
	if _, err := c.read(ctx); err != nil {
		return err
	}
	return c.call(ctx, "connect", object{
		"minProtocol": protocolVersion,
		"maxProtocol": protocolVersion,
		"client":      object{"id": "gateway-client", "mode": "backend", "version": Version, "platform": "linux"},
		"role":        "operator",
		// Only an administrator may switch commands off for a message, or stop
		// a run that another connection began.
		"scopes": []string{"operator.admin"},
		"caps":   []string{"tool-events"},
		"auth":   object{"token": token},
	})
}

// call makes a request and waits for the gateway to accept it. A connection
// calls each method once, so the method's name serves as the request's ID.
func (c *connection) call(ctx context.Context, method string, params object) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	if err := wsjson.Write(ctx, c.socket, object{"type": "req", "id": method, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		next, err := c.read(ctx)
		switch {
		case err != nil:
			return err
		case next.Type == "res" && next.ID == method && next.OK:
			return nil
		case next.Type == "res" && next.ID == method:
			return fmt.Errorf("%s: %w with %.40q", method, talk.ErrRefused, next.Error.Code)
		}
		if err := c.early.Push(frame{Event: next.Event, Payload: next.Payload}, len(next.Event)+len(next.Payload)); err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
	}
}

// next returns the next event, in the order of arrival.
func (c *connection) next(ctx context.Context) (frame, error) {
	return c.early.Next(ctx, c.read)
}

func (c *connection) read(ctx context.Context) (frame, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	var next frame
	_, data, err := c.socket.Read(ctx)
	if err == nil {
		err = json.Unmarshal(data, &next)
	}
	return next, err
}

// close skips the closing handshake, which the Agent could hold up.
func (c *connection) close() { _ = c.socket.CloseNow() }
