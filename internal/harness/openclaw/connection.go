package openclaw

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"berth/internal/harness"
)

const (
	protocolVersion = 4
	// maxFrameBytes leaves room for a tool's result, which Berth reads past.
	maxFrameBytes = 8 << 20
	// maxEarlyEvents bounds what is kept while a request awaits its answer.
	maxEarlyEvents = 1000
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

// refusedError is the gateway's answer to a request that it would not serve.
type refusedError struct{ method, code string }

func (e *refusedError) Error() string {
	return fmt.Sprintf("the gateway refused %s: %.40q", e.method, e.code)
}

// connection is an authenticated socket to a gateway, for one goroutine. It is
// of no further use once a method has failed.
type connection struct {
	socket *websocket.Conn
	// early holds the events that overtook a response, and earlyBytes their size.
	early      []frame
	earlyBytes int
}

func connect(ctx context.Context, to harness.Endpoint) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	transport := &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return to.Dial(ctx) },
		MaxResponseHeaderBytes: 64 << 10,
	}
	defer transport.CloseIdleConnections()
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// The address is only the Host header, by which the gateway knows a local client.
	socket, _, err := websocket.Dial(ctx, "ws://127.0.0.1/", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxFrameBytes)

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
			return &refusedError{method, next.Error.Code}
		}
		c.early = append(c.early, frame{Event: next.Event, Payload: next.Payload})
		if c.earlyBytes += len(next.Event) + len(next.Payload); c.earlyBytes > maxFrameBytes || len(c.early) > maxEarlyEvents {
			return fmt.Errorf("the gateway sends events but does not answer %s", method)
		}
	}
}

// next returns the next event, in the order of arrival.
func (c *connection) next(ctx context.Context) (frame, error) {
	if len(c.early) == 0 {
		return c.read(ctx)
	}
	first := c.early[0]
	c.early = c.early[1:]
	return first, nil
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
