package wire

import (
	"net/http"
	"time"
)

// ChatCompletion writes answer in OpenAI's Chat Completions protocol.
func ChatCompletion(w http.ResponseWriter, answer Answer, asked Options) {
	id, created := newID("chatcmpl-"), time.Now().Unix()
	completion := func(kind string, usage object, choices ...object) object {
		return object{
			"id": id, "object": kind, "created": created, "model": answer.Model,
			"choices": append([]object{}, choices...), "usage": usage,
		}
	}

	message, finish := object{"role": "assistant", "content": answer.Text}, "stop"
	if call := answer.Call; call != nil {
		finish = "tool_calls"
		message["tool_calls"] = []object{{
			"index": 0, "id": newID("call_"), "type": "function",
			"function": object{"name": call.Name, "arguments": call.Arguments},
		}}
	}
	usage := object{
		"prompt_tokens": answer.InputTokens, "completion_tokens": answer.OutputTokens,
		"total_tokens": answer.InputTokens + answer.OutputTokens,
	}
	if !asked.Stream {
		writeJSON(w, http.StatusOK, completion("chat.completion", usage, object{"index": 0, "message": message, "finish_reason": finish}))
		return
	}

	events := startStream(w)
	send := func(delta object, finish any) {
		events.data(completion("chat.completion.chunk", nil, object{"index": 0, "delta": delta, "finish_reason": finish}))
	}
	message["content"] = ""
	send(message, nil)
	for _, text := range chunks(answer.Text) {
		send(object{"content": text}, nil)
	}
	send(object{}, finish)
	if asked.StreamOptions.IncludeUsage {
		events.data(completion("chat.completion.chunk", usage))
	}
	events.line("[DONE]")
}
