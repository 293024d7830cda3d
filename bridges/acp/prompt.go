package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

func textBlock(text string) any { return agent.Object{"type": "text", "text": text} }

func (s *session) blocks(p agent.Prompt) ([]any, error) {
	if len(p.Images) > 0 && !s.can.Prompt.Image {
		return nil, fmt.Errorf("%s does not take images", s.Program.Name)
	}
	blocks := []any{textBlock(p.Text)}
	for _, image := range p.Images {
		blocks = append(blocks, agent.Object{"type": "image", "mimeType": image.MimeType, "data": image.Data})
	}
	for _, path := range p.Files {
		if !s.known.staysInside || agent.Within(s.Cwd, path) {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !utf8.Valid(content) {
			return nil, fmt.Errorf("%s takes only text and images from outside its workspace, and %s is neither", s.Program.Name, path)
		}
		blocks = append(blocks, textBlock("\n\nThe content of "+path+":\n"+string(content)))
	}
	return blocks, nil
}

func (s *session) Prompt(ctx context.Context, p agent.Prompt, options protocol.Options) error {
	blocks, err := s.blocks(p)
	if err = errors.Join(err, s.choose(ctx, options)); err != nil {
		return err
	}
	if s.preamble != "" {
		blocks = slices.Insert(blocks, 0, textBlock("Standing instructions:\n"+s.preamble+"\n\n"))
		s.preamble = ""
	}
	s.mu.Lock()
	s.lastPrompt, s.compacting = p.Text, false
	s.beginPrompt()
	s.mu.Unlock()
	return s.send(blocks)
}

func (s *session) Compact(context.Context) error {
	s.mu.Lock()
	// OpenCode has the command, but does not list it.
	able := s.spec.dialect == "opencode" || slices.ContainsFunc(s.commands, func(c protocol.SlashCommand) bool { return c.Name == "compact" })
	if able {
		s.compacting = true
		s.beginPrompt()
	}
	s.mu.Unlock()
	if !able {
		return fmt.Errorf("%s cannot compact its context on request", s.Program.Name)
	}
	s.Compacting()
	return s.send([]any{textBlock("/compact")})
}

// Steer has no method in ACP. For most agents it cancels the prompt, and follows it in the same turn.
func (s *session) Steer(_ context.Context, p agent.Prompt) error {
	blocks, err := s.blocks(p)
	if err != nil {
		return err
	}
	s.mu.Lock()
	if s.prompts == 0 || s.compacting {
		s.mu.Unlock()
		return kit.NoActiveTurn()
	}
	if s.known.joinsPrompts {
		s.prompts++
		s.mu.Unlock()
		return s.send(blocks)
	}
	defer s.mu.Unlock() // The cancellation must not reach the prompt that follows.
	if s.known.forgetsCancelled && s.steers == nil {
		s.steers = []any{textBlock("You were working on this request:\n" + s.lastPrompt + "\n\n")}
	}
	s.steers, s.lastPrompt = append(s.steers, blocks...), s.lastPrompt+"\n"+p.Text
	defer s.withdraw()
	return s.cancel()
}

func (s *session) Interrupt(context.Context) error {
	s.mu.Lock()
	s.steers = nil
	s.mu.Unlock()
	return s.cancel()
}

func (s *session) cancel() error {
	return s.rpc.Notify("session/cancel", agent.Object{"sessionId": s.ID})
}

func (s *session) beginPrompt() {
	s.prompts++
	s.asks, s.withdraw = context.WithCancel(s.Context())
}

func (s *session) send(blocks []any) error {
	return s.rpc.RequestThen("session/prompt", agent.Object{"sessionId": s.ID, "prompt": blocks}, s.promptEnded)
}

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
	"max_tokens":        {Message: "the model reached its limit of tokens", Category: "max-output-tokens"},
	"max_turn_requests": {Message: "the agent reached its limit of model calls in a turn", Category: "max-turns"},
	"refusal":           {Message: "the model refused to go on", Category: "policy"},
}

func (s *session) promptEnded(raw jsontext.Value, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prompts--; s.prompts > 0 {
		return // Joined prompts end together, with the same result.
	}
	result := agent.Decode[promptResult](raw)
	tokens := agent.Tokens(result.Usage.Input, result.Usage.Output, result.Usage.CacheRead, result.Usage.CacheWrite)
	tokens.TotalTokens, tokens.ReasoningOutputTokens = cmp.Or(result.Usage.Total, tokens.TotalTokens), result.Usage.Thought
	if !s.readMeter() {
		s.Used(tokens, 0)
	}
	clear(s.calls)
	switch failure, stopped := stopFailures[result.StopReason]; {
	case s.steers != nil:
		s.EndText()
		s.beginPrompt()
		go s.sendSteers(s.steers)
		s.steers = nil
	case err != nil:
		s.Fail(failureOf(err))
	case stopped:
		s.Fail(failure)
	case result.StopReason == "cancelled":
		s.End(protocol.StatusInterrupted, "")
	default:
		if s.compacting {
			s.Compacted()
		}
		s.End(protocol.StatusCompleted, "")
	}
}

func (s *session) readMeter() (ok bool) {
	if s.meter != nil {
		var tokens protocol.Tokens
		tokens, ok = s.meter(s.ID)
		s.Used(tokens, 0)
	}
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
