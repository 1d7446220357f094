package wire

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"berth/internal/plaintext"
)

type shutdownKey struct{}

// WithShutdown makes the streams opened under ctx end when shutdown does. They
// never end by themselves, so a graceful shutdown would otherwise wait for them.
func WithShutdown(ctx, shutdown context.Context) context.Context {
	return context.WithValue(ctx, shutdownKey{}, shutdown)
}

// Stream sends server-sent events.
type Stream struct{ w http.ResponseWriter }

// Event is one message of a Stream. Name and ID may be empty, and must be one line.
type Event struct{ Name, ID, Data string }

// Streaming turns the reply into a Stream and runs serve, whose context ends
// when the client leaves or the server shuts down.
func Streaming(ctx context.Context, w http.ResponseWriter, serve func(context.Context, Stream) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if shutdown, ok := ctx.Value(shutdownKey{}).(context.Context); ok {
		defer context.AfterFunc(shutdown, cancel)()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // Tells nginx to pass each event on.
	stream := Stream{w}
	err := stream.KeepAlive()
	if err == nil {
		err = serve(ctx, stream)
	}
	if ctx.Err() != nil {
		return nil // Nobody is left to tell.
	}
	return err
}

// Send writes one event.
func (s Stream) Send(event Event) error {
	var text strings.Builder
	if event.Name != "" {
		text.WriteString("event: " + event.Name + "\n")
	}
	if event.ID != "" {
		text.WriteString("id: " + event.ID + "\n")
	}
	// A carriage return ends a line too, and would let data start a field.
	for line := range strings.SplitSeq(plaintext.Normalize(event.Data), "\n") {
		text.WriteString("data: " + line + "\n")
	}
	return s.write(text.String())
}

// KeepAlive keeps proxies from closing a quiet stream.
func (s Stream) KeepAlive() error { return s.write(":\n") }

func (s Stream) write(lines string) error {
	if _, err := fmt.Fprintln(s.w, lines); err != nil {
		return err
	}
	return http.NewResponseController(s.w).Flush()
}
