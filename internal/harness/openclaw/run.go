package openclaw

import (
	"cmp"
	"encoding/json"
	"strings"

	"berth/internal/harness"
	"berth/internal/harness/internal/talk"
)

// run follows one turn through the gateway's events.
type run struct {
	id   string
	emit func(harness.Event)

	reply string
	tools map[string]harness.ToolCall
	// over is set once the gateway has ended the run, well or badly.
	over bool
}

func newRun(id string, emit func(harness.Event)) *run {
	return &run{id: id, emit: emit, tools: map[string]harness.ToolCall{}}
}

// apply takes the next event. It ignores those of other runs and other kinds.
func (r *run) apply(event frame) error {
	var about struct {
		RunID  string `json:"runId"`
		Stream string `json:"stream"`
	}
	ours := json.Unmarshal(event.Payload, &about) == nil && about.RunID == r.id
	switch {
	case ours && event.Event == "chat":
		return r.applyChat(event.Payload)
	case ours && event.Event == "agent" && about.Stream == "tool":
		return r.applyTool(event.Payload)
	default:
		return nil
	}
}

// chatEvent reports the reply so far, or how the run ended.
type chatEvent struct {
	State     string `json:"state"`
	DeltaText string `json:"deltaText"`
	Replace   bool   `json:"replace"`
	Message   struct {
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	} `json:"message"`
	runFailure
}

// text is the whole reply, where the event carries it.
func (e chatEvent) text() string {
	var parts []string
	for _, block := range e.Message.Content {
		if block.Type == "text" {
			parts = append(parts, block.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

func (r *run) applyChat(payload json.RawMessage) error {
	var event chatEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return err
	}
	switch event.State {
	case "delta":
		if event.Replace {
			return r.setReply(cmp.Or(event.text(), event.DeltaText))
		}
		return r.setReply(cmp.Or(event.text(), r.reply+event.DeltaText))
	case "final":
		r.over = true
		return r.setReply(event.text())
	case "aborted":
		r.over = true
		return talk.Failure("The Agent stopped before it finished its reply")
	case "error":
		r.over = true
		return event.fault()
	default:
		return nil
	}
}

func (r *run) setReply(reply string) error {
	if kept := talk.Clip(reply, talk.MaxReplyBytes); kept != "" && kept != r.reply {
		r.reply = kept
		r.emit(harness.Event{Reply: kept})
	}
	if len(reply) > talk.MaxReplyBytes {
		return talk.Failure("The reply was too long, so Berth cut it short. Ask for less, or for a file")
	}
	return nil
}

func (r *run) applyTool(payload json.RawMessage) error {
	var event struct {
		Data struct {
			Phase   string `json:"phase"`
			ID      string `json:"toolCallId"`
			Name    string `json:"name"`
			Args    any    `json:"args"`
			IsError bool   `json:"isError"`
		} `json:"data"`
	}
	if err := json.Unmarshal(payload, &event); err != nil {
		return err
	}
	data := event.Data
	id := talk.OneLine(data.ID, talk.MaxLabelBytes)
	before, seen := r.tools[id]
	if id == "" || !seen && len(r.tools) == talk.MaxToolCalls {
		return nil
	}

	call := harness.ToolCall{
		ID:      id,
		Name:    cmp.Or(talk.OneLine(data.Name, talk.MaxLabelBytes), before.Name),
		Summary: cmp.Or(summarize(data.Args), before.Summary),
	}
	switch {
	case data.Phase == "start":
		call.State = harness.ToolRunning
	case data.Phase == "result" && data.IsError:
		call.State = harness.ToolFailed
	case data.Phase == "result":
		call.State = harness.ToolDone
	default:
		return nil
	}
	r.tools[id] = call
	r.emit(harness.Event{Tool: &call})
	return nil
}

// summarize picks the argument that says most about a call.
func summarize(args any) string {
	for _, key := range []string{"command", "path", "url", "query", "action"} {
		if text, ok := lookup(args, key).(string); ok {
			return talk.OneLine(text, talk.MaxSummaryBytes)
		}
	}
	return ""
}
