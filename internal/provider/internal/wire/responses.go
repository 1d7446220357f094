package wire

import (
	"maps"
	"net/http"
	"time"
)

// Response writes answer in OpenAI's Responses protocol.
func Response(w http.ResponseWriter, answer Answer, asked Options) {
	item := outputItem(answer)
	response := object{
		"id": newID("resp_"), "object": "response", "created_at": time.Now().Unix(), "model": answer.Model,
		"status": "completed", "error": nil, "output": []object{item},
		"usage": object{
			"input_tokens": answer.InputTokens, "input_tokens_details": object{"cached_tokens": 0},
			"output_tokens": answer.OutputTokens, "output_tokens_details": object{"reasoning_tokens": 0},
			"total_tokens": answer.InputTokens + answer.OutputTokens,
		},
	}
	if !asked.Stream {
		writeJSON(w, http.StatusOK, response)
		return
	}

	events := &responseStream{events: startStream(w), item: item}
	created := begun(response, "output", []object{})
	created["usage"] = nil
	events.send("response.created", object{"response": created})
	if answer.Call != nil {
		events.sendCall(*answer.Call)
	} else {
		events.sendText(answer.Text)
	}
	events.send("response.output_item.done", object{"output_index": 0, "item": item})
	events.send("response.completed", object{"response": response})
}

func outputItem(answer Answer) object {
	call := answer.Call
	if call == nil {
		return object{
			"type": "message", "id": newID("msg_"), "status": "completed",
			"role": "assistant", "content": []object{outputText(answer.Text)},
		}
	}
	kind, field := call.spelling()
	item := object{
		"type": kind, "id": newID("fc_"), "status": "completed",
		"call_id": newID("call_"), "name": call.Name, field: call.Arguments,
	}
	if call.Namespace != "" {
		item["namespace"] = call.Namespace
	}
	return item
}

// spelling names the type of a call's item, and the field for its arguments.
func (c Call) spelling() (kind, field string) {
	if c.Custom {
		return "custom_tool_call", "input"
	}
	return "function_call", "arguments"
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

// begun returns finished as it looked at the start, when field was still empty.
func begun(finished object, field string, empty any) object {
	started := maps.Clone(finished)
	started["status"], started[field] = "in_progress", empty
	return started
}

// responseStream numbers the events of a response with one output item.
type responseStream struct {
	events eventStream
	item   object
	sent   int
}

func (s *responseStream) sendText(text string) {
	s.send("response.output_item.added", object{"output_index": 0, "item": begun(s.item, "content", []object{})})
	s.sendForItem("response.content_part.added", object{"content_index": 0, "part": outputText("")})
	for _, delta := range chunks(text) {
		s.sendForItem("response.output_text.delta", object{"content_index": 0, "delta": delta})
	}
	s.sendForItem("response.output_text.done", object{"content_index": 0, "text": text})
	s.sendForItem("response.content_part.done", object{"content_index": 0, "part": outputText(text)})
}

func (s *responseStream) sendCall(call Call) {
	kind, field := call.spelling()
	s.send("response.output_item.added", object{"output_index": 0, "item": begun(s.item, field, "")})
	s.sendForItem("response."+kind+"_"+field+".delta", object{"delta": call.Arguments})
	s.sendForItem("response."+kind+"_"+field+".done", object{field: call.Arguments})
}

func (s *responseStream) sendForItem(name string, fields object) {
	fields["item_id"], fields["output_index"] = s.item["id"], 0
	s.send(name, fields)
}

func (s *responseStream) send(name string, fields object) {
	fields["sequence_number"] = s.sent
	s.sent++
	s.events.event(name, fields)
}
