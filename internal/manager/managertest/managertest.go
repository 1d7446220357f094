// Package managertest calls agent_manager as an Agent's runtime does, with the
// official SDK's client.
package managertest

import (
	"context"
	"maps"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"berth/internal/manager/policy"
	"berth/web/webtest"
)

// Args are a call's arguments, apart from its action.
type Args = map[string]any

// Client is one Agent's connection.
type Client struct {
	*mcp.ClientSession
	tb testing.TB
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

// Connect uses the token of a running Agent.
func Connect(tb testing.TB, site *webtest.Site, agentID string) Client {
	tb.Helper()
	token, err := site.Agents.Token(tb.Context(), agentID)
	require.NoError(tb, err)
	transport := &mcp.StreamableClientTransport{Endpoint: site.URL + policy.Path, HTTPClient: &http.Client{Transport: bearer(token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "managertest", Version: "1"}, nil).Connect(tb.Context(), transport, nil)
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = session.Close() }) // Its Agent may have been stopped.
	return Client{session, tb}
}

// Answer is what the model would be told.
type Answer struct {
	Text    string
	IsError bool
}

// Begin makes a call that may wait. A call that gets no answer has its error as the Text.
func (c Client) Begin(ctx context.Context, action policy.Name, args Args) <-chan Answer {
	all := Args{"action": action}
	maps.Copy(all, args)
	answered := make(chan Answer, 1)
	go func() {
		result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: policy.Tool, Arguments: all})
		if err != nil {
			answered <- Answer{err.Error(), true}
			return
		}
		answered <- Answer{result.Content[0].(*mcp.TextContent).Text, result.IsError}
	}()
	return answered
}

// Call makes a call and waits for its answer.
func (c Client) Call(action policy.Name, args Args) Answer {
	return <-c.Begin(c.tb.Context(), action, args)
}
