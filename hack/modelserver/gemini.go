package modelserver

// geminiChunk has the usage so far, as each of Gemini's does. Its count of output leaves out thinking.
func geminiChunk(model string, usage Usage, finishReason string, parts ...object) object {
	candidate := object{"content": object{"role": "model", "parts": parts}}
	if finishReason != "" {
		candidate["finishReason"] = finishReason
	}
	return object{"candidates": []object{candidate}, "modelVersion": model, "usageMetadata": object{
		"promptTokenCount": usage.Input, "cachedContentTokenCount": usage.Cached, "totalTokenCount": usage.Input + usage.Output,
		"candidatesTokenCount": usage.Output - usage.Thinking, "thoughtsTokenCount": usage.Thinking,
	}}
}

func geminiStop(r reply) string { return r.stopReason("STOP", "STOP", "MAX_TOKENS", "SAFETY") }

// geminiCalls come whole or not at all.
func geminiCalls(r reply) (parts []object) {
	for _, c := range r.wholeCalls() {
		parts = append(parts, object{"functionCall": object{"name": c.name, "args": c.arguments}, "thoughtSignature": thinkingSignature})
	}
	return parts
}

func streamGemini(s *stream, r reply) {
	send := func(parts ...object) {
		s.report(promptUsage)
		s.data(encode(geminiChunk(s.model, promptUsage, "", parts...)))
	}
	if r.thought != "" {
		send(object{"text": r.thought, "thought": true})
	}
	if r.text != "" {
		s.words(r, func(word string) { send(object{"text": word}) })
	}
	if calls := geminiCalls(r); calls != nil {
		send(calls...)
	}
	overloaded := object{"error": object{"code": 503, "status": "UNAVAILABLE", "message": "The model is overloaded."}}
	if s.breaksOff(r, func() { s.data(encode(overloaded)) }) {
		return
	}
	s.report(r.usage())
	s.data(encode(geminiChunk(s.model, r.usage(), geminiStop(r), object{"text": ""})))
}

func wholeGemini(model string, r reply) object {
	return geminiChunk(model, r.usage(), geminiStop(r), append([]object{{"text": r.text}}, geminiCalls(r)...)...)
}
