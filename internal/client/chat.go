package client

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tmaxmax/go-sse"

	"berth/internal/chat"
	"berth/internal/fault"
)

const (
	eventStream = "text/event-stream"
	// maxEvent is far more than the server lets one turn hold.
	maxEvent = 64 << 20
)

// Chat sends a message to the chat route at path, and calls progress with the turn
// as it grows. It returns the turn only if the answer is whole.
func (c *Client) Chat(ctx context.Context, path string, in chat.Input, progress func(chat.Turn) error) (none chat.Turn, _ error) {
	response, err := c.open(ctx, http.MethodPost, path, eventStream, in)
	if err != nil {
		return none, err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), eventStream) {
		reply, err := read[chat.Turn](ctx, c, response)
		return reply.Data, err
	}
	for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: maxEvent}) {
		var reply envelope[chat.Turn]
		if err != nil || json.Unmarshal([]byte(event.Data), &reply) != nil {
			break
		}
		if event.Type != "progress" {
			return reply.Data, reply.err()
		}
		if err := progress(reply.Data); err != nil {
			return none, err
		}
	}
	if err := ctx.Err(); err != nil {
		return none, err
	}
	return none, fault.New(fault.DependencyUnavailable, "The connection to Berth ended before the answer did")
}
