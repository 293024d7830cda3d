package main

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

type promptResult struct {
	StopReason string `json:"stopReason"`
	Usage      struct {
		Input      float64 `json:"inputTokens"`
		Output     float64 `json:"outputTokens"`
		Thought    float64 `json:"thoughtTokens"`
		CacheRead  float64 `json:"cachedReadTokens"`
		CacheWrite float64 `json:"cachedWriteTokens"`
		Total      float64 `json:"totalTokens"`
	} `json:"usage"`
}

var stopFailures = map[string]agent.Failure{
	"max_tokens":        {Message: "the model stopped at its output limit", Category: "max-output-tokens"},
	"max_turn_requests": {Message: "the agent reached its limit of model calls in a turn", Category: "max-turns"},
	"refusal":           {Message: "the model refused to go on", Category: "policy"},
}

func (s *session) promptEnded(raw jsontext.Value, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts--
	if s.prompts > 0 {
		return // Joined prompts end together, with the same result.
	}
	result := agent.Decode[promptResult](raw)
	if !s.readMeter() {
		s.Used(s.tokensOf(result), 0)
	}
	clear(s.calls)
	if s.api != nil {
		ending := s.api.ending(s.ID, len(s.unread))
		missed := s.confirmSteers(len(s.unread) - ending.unread)
		if result.StopReason == "end_turn" {
			s.EndMessageAs(ending.text)
			if ending.atLimit {
				result.StopReason = "max_tokens"
			} else if !s.interrupted {
				s.repeatSteers(missed)
			}
		}
	}
	switch failure, stopped := stopFailures[result.StopReason]; {
	case s.steers != nil:
		s.EndText()
		s.beginPrompt()
		s.confirmSteers(len(s.unread))
		go s.sendSteers(s.withPreamble(s.steers))
		s.steers = nil
	case err != nil:
		s.Fail(failureOf(err))
	case stopped:
		s.Fail(failure)
	case result.StopReason == "cancelled":
		s.End(protocol.StatusInterrupted, "")
	default:
		s.preamble = ""
		if s.compacting {
			s.Compacted()
		}
		s.End(protocol.StatusCompleted, "")
	}
}

// confirmSteers says that the agent has read the oldest steers, and gives up the others.
func (s *session) confirmSteers(read int) (missed []steer) {
	for _, taken := range s.unread[:read] {
		s.SteerRead(taken.text)
	}
	missed = s.unread[read:]
	s.unread = nil
	return missed
}

// repeatSteers lets steers follow in the same turn. OpenCode misses one that arrives as it stops.
func (s *session) repeatSteers(missed []steer) {
	s.unread = missed
	for _, again := range missed {
		s.steers = append(s.steers, again.blocks...)
	}
}

func (s *session) tokensOf(result promptResult) protocol.Tokens {
	u := result.Usage
	if s.known.thinksApart {
		u.Output += u.Thought
		u.Total = u.Input + u.Output
	}
	tokens := agent.Tokens(u.Input, u.Output, u.CacheRead, u.CacheWrite)
	tokens.TotalTokens = cmp.Or(u.Total, tokens.TotalTokens)
	tokens.ReasoningOutputTokens = u.Thought
	return tokens
}

func (s *session) readMeter() bool {
	if s.api == nil {
		return false
	}
	tokens, ok := s.api.used(s.ID)
	s.Used(tokens, 0)
	return ok
}

func (s *session) sendSteers(blocks []any) {
	if err := s.send(blocks); err != nil {
		s.Fail(agent.Failure{Message: err.Error()})
	}
}

// ACP has no error for a model's refusal, and some agents pass on only its text.
var (
	refusedKey  = regexp.MustCompile(`(?i)\b401\b|unauthorized|authentication|(invalid|incorrect).{0,10}api.?key`)
	rateLimited = regexp.MustCompile(`(?i)\b429\b|too many requests|rate.?limit`)
)

func failureOf(err error) agent.Failure {
	f := agent.Failure{Message: err.Error()}
	switch refusal, _ := errors.AsType[*agent.RPCError](err); {
	case refusal != nil && http.StatusText(refusal.Code) != "":
		f.Status = refusal.Code
	case refusedKey.MatchString(f.Message):
		f.Category = "unauthorized"
	case rateLimited.MatchString(f.Message):
		f.Category = "rate-limit"
	}
	return f
}
