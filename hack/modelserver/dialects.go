package modelserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Every reply reports this usage.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// stream writes server-sent events.
type stream struct {
	w     http.ResponseWriter
	ctx   context.Context
	model string
}

func (s *stream) data(text string) {
	fmt.Fprintf(s.w, "data: %s\n\n", text)
	_ = http.NewResponseController(s.w).Flush() // A client that has left ends the context.
}

func (s *stream) event(kind string, fields object) {
	fields["type"] = kind
	fmt.Fprintf(s.w, "event: %s\n", kind)
	s.data(encode(fields))
}

func (s *stream) words(r reply, write func(string)) {
	for word := range strings.SplitAfterSeq(r.text, " ") {
		write(word)
		select {
		case <-time.After(r.pause):
		case <-s.ctx.Done():
			return
		}
	}
}

func writeResponses(s *stream, r reply) {
	id := rand.Text()
	s.event("response.created", object{"response": object{"id": "resp_" + id}})
	if r.thought != "" {
		item := object{"type": "reasoning", "id": "rs_" + id, "summary": []object{}}
		s.event("response.output_item.added", object{"item": item})
		s.event("response.reasoning_summary_text.delta", object{"delta": r.thought, "summary_index": 0})
		item["summary"] = []object{{"type": "summary_text", "text": r.thought}}
		s.event("response.output_item.done", object{"item": item})
	}
	item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []object{}}
	switch {
	case r.call != nil && r.call.code != "":
		item = object{"type": "custom_tool_call", "call_id": r.call.id, "name": r.call.name, "input": r.call.code}
	case r.call != nil:
		item = object{"type": "function_call", "call_id": r.call.id, "name": r.call.name, "arguments": encode(r.call.arguments)}
		if namespace, name, grouped := strings.Cut(r.call.name, namespaceSeparator); grouped {
			item["namespace"], item["name"] = namespace, name
		}
	default:
		s.event("response.output_item.added", object{"item": item})
		s.words(r, func(word string) { s.event("response.output_text.delta", object{"delta": word}) })
		item["content"] = []object{{"type": "output_text", "text": r.text}}
	}
	s.event("response.output_item.done", object{"item": item})
	usage := object{"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	s.event("response.completed", object{"response": object{"id": "resp_" + id, "usage": usage}})
}

func writeMessages(s *stream, r reply) {
	s.event("message_start", object{"message": object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": s.model, "content": []object{},
		"usage": object{"input_tokens": InputTokens, "output_tokens": 0},
	}})
	index, stop := 0, "end_turn"
	start := func(block object) { s.event("content_block_start", object{"index": index, "content_block": block}) }
	delta := func(kind, field, text string) {
		s.event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: text}})
	}
	if r.thought != "" {
		start(object{"type": "thinking", "thinking": "", "signature": ""})
		delta("thinking_delta", "thinking", r.thought)
		delta("signature_delta", "signature", "c2NyaXB0ZWQ=")
		s.event("content_block_stop", object{"index": index})
		index++
	}
	if r.call != nil {
		stop = "tool_use"
		start(object{"type": "tool_use", "id": r.call.id, "name": r.call.name, "input": object{}})
		delta("input_json_delta", "partial_json", encode(r.call.arguments))
	} else {
		start(object{"type": "text", "text": ""})
		s.words(r, func(word string) { delta("text_delta", "text", word) })
	}
	s.event("content_block_stop", object{"index": index})
	s.event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}})
	s.event("message_stop", object{})
}

func writeChat(s *stream, r reply) {
	id, stop := "chatcmpl-"+rand.Text(), "stop"
	chunk := func(delta object, finish, usage any) {
		s.data(encode(object{"id": id, "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}, "usage": usage}))
	}
	if r.thought != "" {
		chunk(object{"reasoning_content": r.thought}, nil, nil)
	}
	if r.call != nil {
		stop = "tool_calls"
		function := object{"name": r.call.name, "arguments": encode(r.call.arguments)}
		chunk(object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": r.call.id, "type": "function", "function": function}}}, nil, nil)
	} else {
		s.words(r, func(word string) { chunk(object{"content": word}, nil, nil) })
	}
	chunk(object{}, stop, object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens})
	s.data("[DONE]")
}

func writeGemini(s *stream, r reply) {
	candidate := func(part object) object { return object{"content": object{"role": "model", "parts": []object{part}}} }
	send := func(part object) { s.data(encode(object{"candidates": []object{candidate(part)}})) }
	if r.thought != "" {
		send(object{"text": r.thought, "thought": true})
	}
	last := candidate(object{"text": ""})
	if r.call != nil {
		last = candidate(object{"functionCall": object{"name": r.call.name, "args": r.call.arguments}})
	} else {
		s.words(r, func(word string) { send(object{"text": word}) })
	}
	last["finishReason"] = "STOP"
	usage := object{"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens}
	s.data(encode(object{"candidates": []object{last}, "usageMetadata": usage}))
}
