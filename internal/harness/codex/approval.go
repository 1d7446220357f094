package codex

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync"

	"github.com/coder/websocket/wsjson"

	"berth/internal/harness"
	"berth/internal/harness/internal/talk"
	"berth/internal/plugin"
)

const (
	// elicitation is the request by which Codex asks whether to call an MCP tool.
	elicitation = "mcpServer/elicitation/request"
	// maxInputBytes is how much of a call's input its approver is shown.
	maxInputBytes = 2000
)

// question is an elicitation. An MCP server can send its own, of another Kind.
type question struct {
	TurnID string `json:"turnId"`
	Server string `json:"serverName"`
	Meta   struct {
		Kind  string          `json:"codex_approval_kind"`
		App   string          `json:"connector_id"`
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
}

// asker puts one turn's questions to a person, while the turn goes on.
type asker struct {
	server  *connection
	turnID  string
	approve func(context.Context, harness.Request) bool
	owners  owners
	// withdraw ends the wait of each open question, by its request's ID.
	withdraw map[string]context.CancelFunc
	waiting  sync.WaitGroup
}

// apply takes the next event, and ignores those that are not about a question.
func (a *asker) apply(ctx context.Context, event frame) error {
	switch event.Method {
	case elicitation:
		return a.ask(ctx, event)
	case "serverRequest/resolved":
		var resolved struct {
			ID json.RawMessage `json:"requestId"`
		}
		err := json.Unmarshal(event.Params, &resolved)
		if withdraw, isOpen := a.withdraw[string(resolved.ID)]; isOpen {
			withdraw()
			delete(a.withdraw, string(resolved.ID))
		}
		return err
	default:
		return nil
	}
}

// ask declines a call that it cannot place, whose approvers it would not know.
func (a *asker) ask(ctx context.Context, request frame) error {
	var q question
	if err := json.Unmarshal(request.Params, &q); err != nil {
		return err
	}
	pluginID := a.owners.of(q.Server, q.Meta.App)
	_, isOpen := a.withdraw[string(request.ID)]
	if q.TurnID != a.turnID || q.Meta.Kind != "mcp_tool_call" || pluginID == "" || isOpen || len(a.withdraw) == talk.MaxToolCalls {
		return a.answer(ctx, request.ID, false)
	}
	call := harness.Request{PluginID: pluginID, Tool: talk.OneLine(q.Meta.Tool, talk.MaxLabelBytes), Summary: summarize(q.Meta.Input)}
	open, withdraw := context.WithCancel(ctx)
	a.withdraw[string(request.ID)] = withdraw
	a.waiting.Go(func() {
		// A broken connection also ends the turn, which reports it.
		_ = a.answer(ctx, request.ID, a.approve(open, call))
	})
	return nil
}

func (a *asker) answer(ctx context.Context, id json.RawMessage, approved bool) error {
	result := object{"action": "decline"}
	if approved {
		result = object{"action": "accept", "content": object{}}
	}
	ctx, cancel := context.WithTimeout(ctx, talk.StopGrace)
	defer cancel()
	return wsjson.Write(ctx, a.server.socket, object{"id": id, "result": result})
}

// close withdraws the questions that are still open.
func (a *asker) close() {
	for _, withdraw := range a.withdraw {
		withdraw()
	}
	a.waiting.Wait()
}

// summarize says so first if it cuts the input short, since the approver is then
// agreeing to more than they see.
func summarize(input json.RawMessage) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, input) // It fails only for a call with no input.
	whole := talk.OneLine(compact.String(), math.MaxInt)
	if len(whole) <= maxInputBytes {
		return whole
	}
	return fmt.Sprintf("(The first %d of %d bytes) %s", maxInputBytes, len(whole), talk.Clip(whole, maxInputBytes))
}

// owners holds plugins' IDs by a server's alias, and by an app's ID.
type owners struct{ servers, apps map[string]string }

func (o owners) of(server, app string) string {
	if server == appsServer {
		return o.apps[app]
	}
	return o.servers[server]
}

// readOwners has Codex repeat which apps [hostedSettings] gave each plugin.
func (c *connection) readOwners(ctx context.Context, turn harness.Turn) (owners, error) {
	found := owners{aliases(turn.Servers), map[string]string{}}
	hosted := turn.Plugins.IDs(plugin.Hosted)
	if len(hosted) == 0 {
		return found, nil
	}
	var current struct {
		Config struct {
			Plugins map[string]struct {
				Apps map[string]struct{} `json:"apps"`
			} `json:"plugins"`
		} `json:"config"`
	}
	err := c.call(ctx, "config/read", object{}, &current)
	for _, id := range hosted {
		for app := range current.Config.Plugins[id].Apps {
			found.apps[app] = id
		}
	}
	return found, err
}
