package codex

import (
	"encoding/json"
	"maps"
	"slices"

	"berth/internal/harness"
	"berth/internal/harness/internal/talk"
	"berth/internal/plugin"
)

// run follows one turn through Codex's events.
type run struct {
	id   string
	emit func(harness.Event)
	// names holds what each MCP server was registered as, by its alias.
	names map[string]string

	// The reply is made of several messages when tools come between them.
	finished, current string
	// reply is what was last emitted.
	reply string
	tools map[string]harness.ToolCall
	// over is set once Codex has ended the turn, well or badly.
	over bool
}

func newRun(id string, servers map[string]plugin.Endpoint, emit func(harness.Event)) *run {
	names := map[string]string{}
	for alias, serverID := range aliases(servers) {
		names[alias] = servers[serverID].Name
	}
	return &run{id: id, emit: emit, names: names, tools: map[string]harness.ToolCall{}}
}

// turnEvent has the fields of every event that Berth reads.
type turnEvent struct {
	TurnID string  `json:"turnId"`
	Delta  string  `json:"delta"`
	Item   item    `json:"item"`
	Turn   outcome `json:"turn"`
}

// apply takes the next event. It ignores those of other turns and other kinds.
func (r *run) apply(event frame) error {
	var handle func(turnEvent) error
	switch event.Method {
	case "item/started":
		handle = r.itemStarted
	case "item/agentMessage/delta":
		handle = r.extendMessage
	case "item/completed":
		handle = r.itemCompleted
	case "turn/completed":
		handle = r.turnCompleted
	default:
		return nil
	}
	var params turnEvent
	if err := json.Unmarshal(event.Params, &params); err != nil {
		return err
	}
	if params.TurnID != r.id && params.Turn.ID != r.id {
		return nil
	}
	return handle(params)
}

func (r *run) itemStarted(event turnEvent) error {
	if event.Item.isMessage() {
		r.current = "" // Any text is from a stream that broke and is being retried.
	}
	r.showItem(event.Item, harness.ToolRunning)
	return nil
}

func (r *run) extendMessage(event turnEvent) error {
	r.current += event.Delta
	return r.showReply()
}

func (r *run) itemCompleted(event turnEvent) error {
	if !event.Item.isMessage() {
		r.showItem(event.Item, event.Item.finalState())
		return nil
	}
	r.finished, r.current = paragraphs(r.finished, event.Item.Text), ""
	return r.showReply()
}

func (r *run) turnCompleted(event turnEvent) error {
	r.over = true
	if err := event.Turn.fault(); err != nil {
		return err
	}
	// What is left are commands that the Agent put in the background.
	for _, id := range slices.Sorted(maps.Keys(r.tools)) {
		if call := r.tools[id]; call.State == harness.ToolRunning {
			call.State = harness.ToolDone
			r.emit(harness.Event{Tool: &call})
		}
	}
	return nil
}

func (r *run) showReply() error {
	reply := paragraphs(r.finished, r.current)
	if kept := talk.Clip(reply, talk.MaxReplyBytes); kept != "" && kept != r.reply {
		r.reply = kept
		r.emit(harness.Event{Reply: kept})
	}
	if len(reply) > talk.MaxReplyBytes {
		return talk.Failure("The reply was too long, so Berth cut it short. Ask for less, or for a file")
	}
	return nil
}

// showItem emits an item that is the use of a tool.
func (r *run) showItem(used item, state harness.ToolState) {
	name, summary := used.describe(r.names)
	call := harness.ToolCall{
		ID:      talk.OneLine(used.ID, talk.MaxLabelBytes),
		Name:    talk.OneLine(name, talk.MaxLabelBytes),
		State:   state,
		Summary: talk.OneLine(summary, talk.MaxSummaryBytes),
	}
	_, seen := r.tools[call.ID]
	if call.ID == "" || call.Name == "" || !seen && len(r.tools) == talk.MaxToolCalls {
		return
	}
	r.tools[call.ID] = call
	r.emit(harness.Event{Tool: &call})
}
