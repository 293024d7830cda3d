package modelserver

import "crypto/rand"

func chatStop(r reply) string { return r.stopReason("stop", "tool_calls", "length", "content_filter") }

func chatUsage(u Usage) object {
	return object{
		"prompt_tokens": u.Input, "prompt_tokens_details": object{"cached_tokens": u.Cached},
		"completion_tokens": u.Output, "completion_tokens_details": object{"reasoning_tokens": u.Thinking}, "total_tokens": u.Input + u.Output,
	}
}

func chatCalls(r reply) (calls []object) {
	for i, c := range r.calls {
		calls = append(calls, object{"index": i, "id": c.id, "type": "function", "function": object{"name": c.name, "arguments": r.written(c)}})
	}
	return calls
}

func streamChat(s *stream, r reply) {
	id := "chatcmpl-" + rand.Text()
	chunk := func(delta object, finish any) {
		s.data(encode(object{"id": id, "model": s.model, "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	}
	chunk(object{"role": "assistant"}, nil)
	if r.thought != "" {
		chunk(object{"reasoning_content": r.thought}, nil)
	}
	if r.text != "" {
		s.words(r, func(word string) { chunk(object{"content": word}, nil) })
	}
	for _, c := range chatCalls(r) {
		chunk(object{"tool_calls": []object{c}}, nil)
	}
	if s.breaksOff(r, func() {
		s.data(encode(object{"error": object{"type": "server_error", "message": "Our servers are overloaded."}}))
	}) {
		return
	}
	chunk(object{}, chatStop(r))
	s.report(r.usage())
	s.data(encode(object{"id": id, "model": s.model, "choices": []object{}, "usage": chatUsage(r.usage())}))
	s.data("[DONE]")
}

func wholeChat(model string, r reply) object {
	choice := object{"index": 0, "finish_reason": chatStop(r), "message": object{"role": "assistant", "content": r.text, "tool_calls": chatCalls(r)}}
	return object{"id": "chatcmpl-" + rand.Text(), "model": model, "choices": []object{choice}, "usage": chatUsage(r.usage())}
}
