package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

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
	err = errors.Join(err, s.choose(ctx, options))
	if err != nil {
		return err
	}
	s.mu.Lock()
	blocks = s.withPreamble(blocks)
	s.lastPrompt = p.Text
	s.compacting = false
	s.unread = nil
	s.beginPrompt()
	s.mu.Unlock()
	return s.send(blocks)
}

func (s *session) withPreamble(blocks []any) []any {
	if s.preamble == "" {
		return blocks
	}
	blocks = slices.Insert(blocks, 0, textBlock("Standing instructions:\n"+s.preamble+"\n\n"))
	if !s.known.forgetsCancelled {
		s.preamble = ""
	}
	return blocks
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

type steer struct {
	text   string
	blocks []any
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
	s.unread = append(s.unread, steer{p.Text, blocks})
	if s.known.joinsPrompts {
		s.prompts++
		s.mu.Unlock()
		return s.send(blocks)
	}
	defer s.mu.Unlock() // The cancellation must not reach the prompt that follows.
	if s.known.forgetsCancelled && s.steers == nil {
		s.steers = []any{textBlock("You were working on this request:\n" + s.lastPrompt + "\n\n")}
	}
	s.steers = append(s.steers, blocks...)
	s.lastPrompt += "\n" + p.Text
	defer s.withdraw()
	return s.cancel()
}

func (s *session) Interrupt(context.Context) error {
	s.mu.Lock()
	s.steers = nil
	s.interrupted = true
	s.mu.Unlock()
	return s.cancel()
}

func (s *session) cancel() error {
	return s.rpc.Notify("session/cancel", agent.Object{"sessionId": s.ID})
}

func (s *session) beginPrompt() {
	s.interrupted = false
	s.prompts++
	s.asks, s.withdraw = context.WithCancel(s.Context())
}

func (s *session) send(blocks []any) error {
	return s.rpc.RequestThen("session/prompt", agent.Object{"sessionId": s.ID, "prompt": blocks}, s.promptEnded)
}
