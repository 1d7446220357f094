package wire

import (
	"encoding/json"
	"net/http"
)

// Message writes answer in Anthropic's Messages protocol.
func Message(w http.ResponseWriter, answer Answer, asked Options) {
	block, stop := object{"type": "text", "text": answer.Text}, "end_turn"
	if call := answer.Call; call != nil {
		stop = "tool_use"
		block = object{"type": "tool_use", "id": newID("toolu_"), "name": call.Name, "input": json.RawMessage(call.Arguments)}
	}
	usage := object{
		"input_tokens": answer.InputTokens, "output_tokens": answer.OutputTokens,
		"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0,
	}
	message := object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": answer.Model,
		"content": []object{block}, "stop_reason": stop, "stop_sequence": nil, "usage": usage,
	}
	if !asked.Stream {
		writeJSON(w, http.StatusOK, message)
		return
	}

	// A stream opens the message and its block empty, then fills them in.
	message["content"], message["stop_reason"] = []object{}, nil
	usage["output_tokens"] = min(1, answer.OutputTokens)
	var deltas []object
	if call := answer.Call; call != nil {
		block["input"] = object{}
		deltas = append(deltas, object{"type": "input_json_delta", "partial_json": call.Arguments})
	} else {
		block["text"] = ""
		for _, text := range chunks(answer.Text) {
			deltas = append(deltas, object{"type": "text_delta", "text": text})
		}
	}

	events := startStream(w)
	events.event("message_start", object{"message": message})
	events.event("content_block_start", object{"index": 0, "content_block": block})
	for _, delta := range deltas {
		events.event("content_block_delta", object{"index": 0, "delta": delta})
	}
	events.event("content_block_stop", object{"index": 0})
	events.event("message_delta", object{
		"delta": object{"stop_reason": stop, "stop_sequence": nil},
		"usage": object{"output_tokens": answer.OutputTokens}, // The total, not an increase.
	})
	events.event("message_stop", object{})
}
