package modelserver

import "crypto/rand"

const thinkingSignature = "c2NyaXB0ZWQ="

func messagesStop(r reply) string {
	return r.stopReason("end_turn", "tool_use", "max_tokens", "refusal")
}

func messagesUsage(u Usage) object {
	return object{"input_tokens": u.Input - u.Cached, "cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": 0, "output_tokens": u.Output}
}

func newMessage(model string, usage Usage) object {
	return object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": model, "content": []object{}, "usage": messagesUsage(usage)}
}

func streamMessages(s *stream, r reply) {
	s.report(promptUsage)
	s.event("message_start", object{"message": newMessage(s.model, promptUsage)})
	index := -1
	closeBlock := func() {
		if index >= 0 {
			s.event("content_block_stop", object{"index": index})
		}
	}
	openBlock := func(block object) {
		closeBlock()
		index++
		s.event("content_block_start", object{"index": index, "content_block": block})
	}
	delta := func(kind, field, text string) {
		s.event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: text}})
	}
	if r.thought != "" {
		openBlock(object{"type": "thinking", "thinking": "", "signature": ""})
		delta("thinking_delta", "thinking", r.thought)
		delta("signature_delta", "signature", thinkingSignature)
	}
	if r.text != "" {
		openBlock(object{"type": "text", "text": ""})
		s.words(r, func(word string) { delta("text_delta", "text", word) })
	}
	for _, c := range r.calls {
		openBlock(object{"type": "tool_use", "id": c.id, "name": c.name, "input": object{}})
		delta("input_json_delta", "partial_json", r.written(c))
	}
	if s.breaksOff(r, func() { s.event("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}}) }) {
		return
	}
	closeBlock()
	s.report(r.usage())
	s.event("message_delta", object{"delta": object{"stop_reason": messagesStop(r)}, "usage": object{"output_tokens": r.usage().Output}})
	s.event("message_stop", object{})
}

func wholeMessages(model string, r reply) object {
	var content []object
	if r.thought != "" {
		content = append(content, object{"type": "thinking", "thinking": r.thought, "signature": thinkingSignature})
	}
	if r.text != "" {
		content = append(content, object{"type": "text", "text": r.text})
	}
	for _, c := range r.wholeCalls() {
		content = append(content, object{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments})
	}
	message := newMessage(model, r.usage())
	message["content"] = content
	message["stop_reason"] = messagesStop(r)
	return message
}
