package wire

import (
	"net/http"
	"time"
)

// ChatCompletion writes answer in OpenAI's Chat Completions protocol.
func ChatCompletion(w http.ResponseWriter, answer Answer, stream bool) {
	id, created := newID("chatcmpl-"), time.Now().Unix()
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		return object{"id": id, "object": kind, "created": created, "model": answer.Model, "choices": []object{choice}}
	}

	message, finish := object{"role": "assistant", "content": answer.Text}, "stop"
	if call := answer.Call; call != nil {
		finish = "tool_calls"
		message["tool_calls"] = []object{{
			"index": 0, "id": newID("call_"), "type": "function",
			"function": object{"name": call.Name, "arguments": call.Arguments},
		}}
	}
	if !stream {
		writeJSON(w, http.StatusOK, completion("chat.completion", object{"message": message, "finish_reason": finish}))
		return
	}

	events := startStream(w)
	send := func(delta object, finish any) {
		events.data(completion("chat.completion.chunk", object{"delta": delta, "finish_reason": finish}))
	}
	message["content"] = ""
	send(message, nil)
	for _, text := range chunks(answer.Text) {
		send(object{"content": text}, nil)
	}
	send(object{}, finish)
	events.line("[DONE]")
}
