package main

import (
	"cmp"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// usage is that of one call, as Anthropic's API gives it.
type usage struct {
	Input      float64 `json:"input_tokens"`
	Output     float64 `json:"output_tokens"`
	CacheRead  float64 `json:"cache_read_input_tokens"`
	CacheWrite float64 `json:"cache_creation_input_tokens"`
}

func (u usage) tokens() protocol.Tokens {
	return agent.Tokens(u.Input, u.Output, u.CacheRead, u.CacheWrite)
}

func (u usage) plus(other usage) usage {
	return usage{u.Input + other.Input, u.Output + other.Output, u.CacheRead + other.CacheRead, u.CacheWrite + other.CacheWrite}
}

// beyond is what u has more of than other.
func (u usage) beyond(other usage) usage {
	return usage{max(0, u.Input-other.Input), max(0, u.Output-other.Output), max(0, u.CacheRead-other.CacheRead), max(0, u.CacheWrite-other.CacheWrite)}
}

// modelUsage is a result's total for one model.
type modelUsage struct {
	Input      float64 `json:"inputTokens"`
	Output     float64 `json:"outputTokens"`
	CacheRead  float64 `json:"cacheReadInputTokens"`
	CacheWrite float64 `json:"cacheCreationInputTokens"`
	Window     float64 `json:"contextWindow"`
}

// count reports a call as soon as it is seen, so that a budget can stop a long turn.
func (s *session) count(u usage) {
	s.counted = s.counted.plus(u)
	s.Used(u.tokens(), 0)
}

// settleUsage adds what the messages did not show: a sub-agent's output, compactions and side calls.
func (s *session) settleUsage(result message) {
	window := result.ModelUsage[s.model].Window
	for _, u := range result.ModelUsage {
		s.billed = s.billed.plus(usage{u.Input, u.Output, u.CacheRead, u.CacheWrite})
		window = cmp.Or(window, u.Window) // A key can have a suffix that the API's name lacks.
	}
	s.count(s.billed.beyond(s.counted))
	s.SetLifetimeCost(protocol.Cost{Amount: result.Cost, Currency: "USD"})
	if used := s.call.tokens().TotalTokens; used > 0 {
		s.ContextWindow(used, window)
	}
	s.call = usage{}
}
