package modelserver

import (
	"crypto/rand"
	"strings"
)

func responsesMessage(text string) object {
	return object{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []object{{"type": "output_text", "text": text}}}
}

func responsesCall(c call, written string) object {
	item := object{"type": "function_call", "id": "fc_" + rand.Text(), "call_id": c.id, "name": c.name, "arguments": written}
	if c.freeform != "" {
		item = object{"type": "custom_tool_call", "id": "ctc_" + rand.Text(), "call_id": c.id, "name": c.name, "input": written}
	}
	if namespace, name, grouped := strings.Cut(c.name, namespaceSeparator); grouped {
		item["namespace"] = namespace
		item["name"] = name
	}
	return item
}

// endedResponse is a response without its output.
func endedResponse(id, model string, r reply) object {
	u := r.usage()
	response := object{"id": id, "object": "response", "model": model, "status": "completed", "usage": object{
		"input_tokens": u.Input, "input_tokens_details": object{"cached_tokens": u.Cached},
		"output_tokens": u.Output, "output_tokens_details": object{"reasoning_tokens": u.Thinking}, "total_tokens": u.Input + u.Output,
	}}
	if reason := r.stopReason("", "", "max_output_tokens", "content_filter"); reason != "" {
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": reason}
	}
	return response
}

func streamResponses(s *stream, r reply) {
	id := "resp_" + rand.Text()
	s.event("response.created", object{"response": object{"id": id, "model": s.model, "status": "in_progress"}})
	var open object
	closeItem := func(status string) {
		if open != nil {
			open["status"] = status
			s.event("response.output_item.done", object{"item": open})
		}
	}
	// An item is announced with one of its fields still empty.
	openItem := func(item object, field string, empty any) {
		closeItem("completed")
		open = item
		full := item[field]
		item[field] = empty
		s.event("response.output_item.added", object{"item": item})
		item[field] = full
	}
	if r.thought != "" {
		openItem(object{"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []object{{"type": "summary_text", "text": r.thought}}}, "summary", []object{})
		s.event("response.reasoning_summary_text.delta", object{"item_id": open["id"], "delta": r.thought, "summary_index": 0})
	}
	if r.text != "" {
		openItem(responsesMessage(r.text), "content", []object{})
		s.words(r, func(word string) { s.event("response.output_text.delta", object{"item_id": open["id"], "delta": word}) })
	}
	for _, c := range r.calls {
		field := "arguments"
		delta := "response.function_call_arguments.delta"
		if c.freeform != "" {
			field = "input"
			delta = "response.custom_tool_call_input.delta"
		}
		openItem(responsesCall(c, r.written(c)), field, "")
		s.event(delta, object{"item_id": open["id"], "delta": r.written(c)})
	}
	overloaded := object{"id": id, "status": "failed", "error": object{"code": "server_is_overloaded", "message": "Our servers are overloaded."}}
	if s.breaksOff(r, func() { s.event("response.failed", object{"response": overloaded}) }) {
		return
	}
	response := endedResponse(id, s.model, r)
	closeItem(str(response["status"]))
	s.report(r.usage())
	s.event("response."+str(response["status"]), object{"response": response})
}

func wholeResponses(model string, r reply) object {
	var output []object
	if r.text != "" {
		output = append(output, responsesMessage(r.text))
	}
	for _, c := range r.calls {
		output = append(output, responsesCall(c, r.written(c)))
	}
	response := endedResponse("resp_"+rand.Text(), model, r)
	response["output"] = output
	return response
}
