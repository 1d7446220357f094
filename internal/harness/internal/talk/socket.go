// Package talk holds what is the same in talking to any runtime. The runtime is
// the Agent's territory, so everything that comes from it is bounded.
package talk

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"berth/internal/harness"
)

const (
	// MaxFrameBytes leaves room for a tool's result, which Berth reads past.
	MaxFrameBytes = 8 << 20
	// maxBacklog bounds the events that are kept while a request awaits its answer.
	maxBacklog = 1000
)

// Dial opens a WebSocket to an Agent.
func Dial(ctx context.Context, to harness.Endpoint, header http.Header) (*websocket.Conn, error) {
	transport := &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return to.Dial(ctx) },
		MaxResponseHeaderBytes: 64 << 10,
	}
	defer transport.CloseIdleConnections()
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// The address is only the Host header, by which a runtime knows a local client.
	socket, _, err := websocket.Dial(ctx, "ws://127.0.0.1/", &websocket.DialOptions{HTTPClient: client, HTTPHeader: header}) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(MaxFrameBytes)
	return socket, nil
}

// Backlog holds the events that overtook the answer to a request.
type Backlog[Event any] struct {
	events []Event
	bytes  int
}

// Push fails once the runtime has sent too much without answering.
func (b *Backlog[Event]) Push(event Event, size int) error {
	b.events, b.bytes = append(b.events, event), b.bytes+size
	if b.bytes > MaxFrameBytes || len(b.events) > maxBacklog {
		return errors.New("the runtime sends events but no answer")
	}
	return nil
}

// Next returns the oldest event, or else reads a new one.
func (b *Backlog[Event]) Next(ctx context.Context, read func(context.Context) (Event, error)) (Event, error) {
	if len(b.events) == 0 {
		return read(ctx)
	}
	first := b.events[0]
	b.events = b.events[1:]
	return first, nil
}
