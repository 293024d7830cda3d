package main

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// session is one Pi process.
type session struct {
	*agent.Thread
	child *agent.Child
	model model

	// last is the newest of the model's messages, which says how a run ended.
	last atomic.Pointer[chatMessage]
	// continuing is set from when Pi says that it will try again until it does.
	continuing atomic.Bool
	// settling keeps a steer and the end of the turn apart.
	settling sync.Mutex
}

func open(ctx context.Context, t *agent.Thread, source agent.Source) (_ agent.Conversation, err error) {
	t.ID, err = prepareFile(source, t.Cwd)
	if err != nil {
		return nil, err
	}
	t.Restorable = true
	s := &session{Thread: t}
	return s, s.connect(ctx, "--session", sessionFile(t.ID))
}

func numbered(command agent.Object) func(int64) any {
	return func(id int64) any {
		command["id"] = strconv.FormatInt(id, 10)
		return command
	}
}

func outcome(line []byte) (jsontext.Value, error) {
	response := agent.Decode[event](line)
	if !response.Success {
		return nil, errors.New(response.Error)
	}
	return response.Data, nil
}

func (s *session) command(ctx context.Context, command agent.Object) (jsontext.Value, error) {
	line, err := s.child.Call(ctx, numbered(command))
	if err != nil {
		return nil, err
	}
	return outcome(line)
}

type state struct {
	Model      model `json:"model"`
	Streaming  bool  `json:"isStreaming"`
	Compacting bool  `json:"isCompacting"`
}

func (s *session) state(ctx context.Context) (state, error) {
	raw, err := s.command(ctx, agent.Object{"type": "get_state"})
	return agent.Decode[state](raw), err
}

// prompt joins the run if there is one, and starts one if not.
func (s *session) prompt(ctx context.Context, p agent.Prompt) error {
	var images []agent.Object
	for _, image := range p.Images {
		images = append(images, agent.Object{"type": "image", "mimeType": image.MimeType, "data": image.Data})
	}
	_, err := s.command(ctx, agent.Object{"type": "prompt", "message": p.Text, "images": images, "streamingBehavior": "steer"})
	return err
}

// Prompt makes up for Pi's having no plan mode: it says so in words, and the tools refuse to write.
func (s *session) Prompt(ctx context.Context, p agent.Prompt, _ protocol.Options) error {
	if s.Planning() {
		p.Text = "For this message you are in plan mode: change nothing, and answer with a plan.\n\n" + p.Text
	}
	s.settling.Lock()
	defer s.settling.Unlock()
	s.last.Store(nil)
	s.continuing.Store(false)
	return s.prompt(ctx, p)
}

func (s *session) Steer(ctx context.Context, p agent.Prompt) error {
	s.settling.Lock()
	defer s.settling.Unlock()
	if now, err := s.state(ctx); err != nil || !now.Streaming || !s.Active() {
		return kit.NoActiveTurn()
	}
	return s.prompt(ctx, p)
}

func (s *session) Compact(context.Context) error {
	s.last.Store(nil)
	return s.child.Post(numbered(agent.Object{"type": "compact"}), func(line []byte) {
		if _, err := outcome(line); err != nil {
			s.Emit(kit.Warning("The context was not compacted", err.Error()))
		}
		s.End(protocol.StatusCompleted, s.checkpoint())
	})
}

func (s *session) Interrupt(context.Context) error {
	return s.child.Post(numbered(agent.Object{"type": "abort"}), func([]byte) { s.End(protocol.StatusInterrupted, "") })
}

// settle ends the turn if Pi has really stopped. It says that it will retry or compact only after it
// has said that the run ended, but before it answers another command.
func (s *session) settle(ctx context.Context) {
	s.settling.Lock()
	defer s.settling.Unlock()
	now, err := s.state(ctx)
	if err != nil || ctx.Err() != nil || now.Streaming || now.Compacting || s.continuing.Load() {
		return
	}
	switch last := s.last.Load(); {
	case last != nil && last.StopReason == "error":
		s.Fail(failureOf(last.Error))
	case s.cutShort():
		s.Fail(agent.Failure{Message: "the model stopped at its output limit", Category: "max-output-tokens"})
	case last != nil && last.StopReason == "aborted":
		s.End(protocol.StatusInterrupted, "")
	default:
		s.End(protocol.StatusCompleted, s.checkpoint())
	}
}
