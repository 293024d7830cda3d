package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// session is one Claude Code process.
type session struct {
	*agent.Thread
	child *agent.Child

	// Only the goroutine that reads the child uses these.
	checkpoint string
	streamed   map[string]bool
	model      string
	withdraw   map[string]context.CancelFunc
	announced  map[string]*toolUse
	tasks      []task
	// cutShort says that the latest message stopped at the output limit.
	cutShort bool
	// failure is how the latest run failed, if it did.
	failure *agent.Failure
	// call is the latest of the main agent's. counted is all that was reported, and billed all that results list.
	call, counted, billed usage

	mu sync.Mutex
	// unread has the text of each steer that Claude Code has yet to take up.
	unread map[string]string
	mode   string
}

func newSession(t *agent.Thread) *session {
	return &session{
		Thread: t, streamed: map[string]bool{}, withdraw: map[string]context.CancelFunc{},
		announced: map[string]*toolUse{}, unread: map[string]string{}, mode: "default",
	}
}

func open(ctx context.Context, t *agent.Thread, source agent.Source) (agent.Conversation, error) {
	s, flag := newSession(t), "--session-id="
	t.ID = uuid.NewString()
	t.Restorable = source.ID != ""
	t.RestorableOncePrompted = true
	if source.ID != "" {
		path, err := findTranscript(t.Env, source.ID)
		flag = "--resume="
		if err == nil && source.Fork {
			err = s.copyTranscript(path, source)
		} else {
			t.ID = source.ID
		}
		if err != nil {
			return nil, err
		}
	}
	_, err := s.connect(ctx, flag+t.ID)
	return s, err
}

type controlResponse struct {
	Subtype   string         `json:"subtype"`
	RequestID string         `json:"request_id"`
	Response  jsontext.Value `json:"response"`
	Error     string         `json:"error"`
}

func (s *session) control(ctx context.Context, request agent.Object) (jsontext.Value, error) {
	line, err := s.child.Call(ctx, func(id int64) any {
		return agent.Object{"type": "control_request", "request_id": strconv.FormatInt(id, 10), "request": request}
	})
	response := agent.Decode[message](line).Response
	if response.Subtype == "error" {
		return nil, errors.New(response.Error)
	}
	return response.Response, err
}

func (s *session) send(id string, p agent.Prompt) error {
	var content []agent.Object
	for _, image := range p.Images {
		content = append(content, agent.Object{"type": "image", "source": agent.Object{"type": "base64", "media_type": image.MimeType, "data": image.Data}})
	}
	if p.Text != "" {
		content = append(content, agent.Object{"type": "text", "text": p.Text})
	}
	return s.child.Send(agent.Object{"type": "user", "uuid": id, "message": agent.Object{"role": "user", "content": content}})
}

// Prompt sets the mode whenever it differs, since the agent can enter and leave plan mode itself.
func (s *session) Prompt(ctx context.Context, p agent.Prompt, o protocol.Options) error {
	if mode := cmp.Or(o.PromptMode, "default"); s.swapMode(mode) != mode {
		if _, err := s.control(ctx, agent.Object{"subtype": "set_permission_mode", "mode": mode}); err != nil {
			return err
		}
	}
	return s.send(uuid.NewString(), p)
}

func (s *session) swapMode(mode string) (old string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old = s.mode
	s.mode = mode
	return old
}

// Steer is read at the agent's next step. If that is after its answer, the turn is kept open for it.
func (s *session) Steer(_ context.Context, p agent.Prompt) error {
	id := uuid.NewString()
	s.mu.Lock()
	active := s.Active()
	if active {
		s.unread[id] = p.Text
		s.Resumed()
	}
	s.mu.Unlock()
	if !active {
		return kit.NoActiveTurn()
	}
	return s.send(id, p)
}

func (s *session) Compact(context.Context) error {
	return s.send(uuid.NewString(), agent.Prompt{Text: "/compact"})
}

func (s *session) Interrupt(ctx context.Context) error {
	s.mu.Lock()
	clear(s.unread)
	s.mu.Unlock()
	_, err := s.control(ctx, agent.Object{"subtype": "interrupt", "cancel_queued": true})
	return err
}
