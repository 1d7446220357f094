package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"berth/internal/harness"
)

const (
	// maxFrameBytes leaves room for a tool's result, which Berth reads past.
	maxFrameBytes = 8 << 20
	// maxEarlyEvents bounds what is kept while a request awaits its answer.
	maxEarlyEvents = 1000
	callLimit      = 2 * time.Minute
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

// refusedError is Codex's answer to a request that it would not serve.
type refusedError struct {
	method string
	code   int
}

func (e *refusedError) Error() string {
	return fmt.Sprintf("the app-server refused %s: code %d", e.method, e.code)
}

// connection is an authenticated socket to an app-server, for one goroutine.
// It is of no further use after any failure but a [refusedError].
type connection struct {
	socket *websocket.Conn
	calls  int
	// early holds the events that overtook a response, and earlyBytes their size.
	early      []frame
	earlyBytes int
}

func connect(ctx context.Context, to harness.Endpoint) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	transport := &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return to.Dial(ctx) },
		MaxResponseHeaderBytes: 64 << 10,
	}
	defer transport.CloseIdleConnections()
	socket, _, err := websocket.Dial(ctx, "ws://127.0.0.1/", &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		HTTPHeader: http.Header{"Authorization": {"Bearer " + to.Token}},
		HTTPClient: &http.Client{
			Transport:     transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	})
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxFrameBytes)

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
		return &refusedError{method, answer.Error.Code}
	case result == nil:
		return nil
	default:
		return json.Unmarshal(answer.Result, result)
	}
}

func (c *connection) await(ctx context.Context, id string) (frame, error) {
	for c.earlyBytes <= maxFrameBytes && len(c.early) <= maxEarlyEvents {
		next, err := c.read(ctx)
		if err != nil || next.Method == "" && string(next.ID) == id {
			return next, err
		}
		c.early = append(c.early, frame{Method: next.Method, Params: next.Params})
		c.earlyBytes += len(next.Method) + len(next.Params)
	}
	return frame{}, errors.New("the app-server sends events but no answer")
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

// read declines each request, such as a question for the person, so that the
// turn goes on without the answer.
func (c *connection) read(ctx context.Context) (frame, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	var next frame
	_, data, err := c.socket.Read(ctx)
	if err == nil {
		err = json.Unmarshal(data, &next)
	}
	if err == nil && next.ID != nil && next.Method != "" {
		err = wsjson.Write(ctx, c.socket, object{"id": next.ID, "error": object{"code": methodNotFound, "message": "Ask in your reply instead"}})
	}
	return next, err
}

// close skips the closing handshake, which the Agent could hold up.
func (c *connection) close() { _ = c.socket.CloseNow() }
